// A server, database or role may set how times and numbers are written, and in which zone a day is counted. Our SQL
// sets these for its own transaction. Set for the connection, they would not survive a pooler.
import pg from 'pg';

const FORMATS = Object.entries({
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  extra_float_digits: '1',
  standard_conforming_strings: 'on',
});

/** Statements that fix the formats for the rest of an open transaction. */
export const SET_LOCAL_FORMATS = FORMATS.map(([name, value]) => `SET LOCAL ${name} = '${value}'`).join('; ');

/** Fixes the formats outside a transaction block, where SET LOCAL draws a warning. The statement gives no row. */
const SET_FORMATS = `SELECT WHERE ${FORMATS.map(
  ([name, value]) => `set_config('${name}', '${value}', true) IS NULL`,
).join(' OR ')}`;

/** A single statement that can give values. VACUUM and scripts give none, and cannot share the formats' transaction. */
const ONE_QUERY = /^\s*(SELECT|WITH|INSERT|UPDATE|DELETE)\b[^;]*$/i;

/**
 * Runs a query under the fixed formats, in one round trip. The protocol makes one transaction of all the statements
 * up to a Sync message, so the settings are sent in front of the query without one.
 */
export function queryInFixedFormats(
  client: pg.Client,
  sql: string,
  values: unknown[] = [],
): Promise<pg.QueryResult> {
  if (values.length === 0 && !ONE_QUERY.test(sql)) return client.query(sql);
  return new Promise((resolve, reject) => {
    const config = { text: sql, values, queryMode: 'extended' };
    // pg gives a result for each statement that has completed.
    const query = new pg.Query(config, (error, results) =>
      error ? reject(error) : resolve([results].flat().at(-1)!),
    );
    const submit = query.submit.bind(query);
    // Named first: V8 puts a function that is written as a property's value into its old space, with the answer.
    const submitAfterFormats = (connection: pg.Connection) => {
      connection.stream.cork();
      try {
        connection.parse({ name: '', text: SET_FORMATS, types: [] }, true);
        connection.bind({}, true);
        connection.execute({}, true);
        return submit(connection);
      } finally {
        connection.stream.uncork();
      }
    };
    client.query(Object.assign(query, { submit: submitAfterFormats }));
  });
}
