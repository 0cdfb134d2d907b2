import pg from 'pg';

/** In COPY's binary format, the first value's length follows a header of 19 bytes and the row's count of columns. */
const LENGTH_AT = 21;

/** pg gives every value of an ordinary query as text, which for bytes takes several times their time and memory. */
class CopyOut extends pg.Query {
  readonly pieces: Buffer[] = [];

  /** The parser writes over its buffer once this returns. */
  handleCopyData({ chunk }: { chunk: Buffer }): void {
    this.pieces.push(Buffer.from(chunk));
  }
}

/** Runs a query that has no parameters and gives one `bytea`. The result's one row is that value, or null. */
export function copyValueOut(client: pg.Client, sql: string): Promise<pg.QueryResult> {
  return new Promise((resolve, reject) => {
    const query: CopyOut = new CopyOut(`COPY (${sql}) TO STDOUT (FORMAT binary)`, (error, result) => {
      if (error) return reject(error);
      // The server sends each row in one message, the first together with the header.
      const row = query.pieces[0]!;
      const length = row.readInt32BE(LENGTH_AT);
      resolve({ ...result, rows: [length < 0 ? null : row.subarray(LENGTH_AT + 4)] });
    });
    client.query(query);
  });
}
