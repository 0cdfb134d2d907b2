/** How many rows a list shows at a time. */
export const PAGE_SIZE = 50;

/** The links under a list. */
export interface Pager {
  first: string | undefined;
  next: string | undefined;
}

/** One page of a list that is in order of id, newest first. `read` is asked for one row more, to see if there is one. */
export async function pageById<Row extends { id: string }>(
  before: number | undefined,
  read: (range: { before: number | undefined; limit: number }) => Promise<Row[]>,
  urlOf: (query: { before?: string }) => string,
): Promise<{ rows: Row[]; pager: Pager }> {
  const rows = await read({ before, limit: PAGE_SIZE + 1 });
  const next = rows.length > PAGE_SIZE ? urlOf({ before: rows[PAGE_SIZE - 1]!.id }) : undefined;
  return {
    rows: rows.slice(0, PAGE_SIZE),
    pager: { first: before === undefined ? undefined : urlOf({}), next },
  };
}
