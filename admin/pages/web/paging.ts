import type { Count } from '../../../platform/contract/job-list.js';
import { Fields } from './fields.js';
import type { Query } from './urls.js';

/** How many rows a list shows at a time. */
export const PAGE_SIZE = 50;
/** Lists can only be read forwards, so an address carries where the pages before it began: this many of them. */
const PAGES_REMEMBERED = 40;

/** What stands under a list. */
export interface Pager {
  count: Count | undefined;
  /** From 1. Unknown for an address that names only where the page begins. */
  number: number | undefined;
  first: string | undefined;
  previous: string | undefined;
  next: string | undefined;
}

/** The page that is shown. The query field called `name` says where it begins, unless it is the first. */
interface ShownPage {
  name: string;
  /** Where the next page begins, if there is one. */
  next: string | undefined;
  count: Count | undefined;
}

/** The count and the links of the page that this query asks for. */
export function pagerOf(
  query: Fields,
  { name, next, count }: ShownPage,
  urlOf: (query: Query) => string,
): Pager {
  const start = query.text(name);
  const number = start === '' ? 1 : query.id('page');
  const earlier = query.text('earlier').split('_').filter(Boolean);
  const urlOfPage = (step: number, starts: string[]) =>
    urlOf({
      [name]: starts.at(-1),
      page: number && starts.length > 0 ? number + step : undefined,
      earlier: starts.slice(0, -1).slice(-PAGES_REMEMBERED).join('_'),
    });
  return {
    count,
    number,
    first: start === '' ? undefined : urlOf({}),
    previous: start !== '' && (earlier.length > 0 || number === 2) ? urlOfPage(-1, earlier) : undefined,
    next: next && urlOfPage(1, [...earlier, start, next].filter(Boolean)),
  };
}

/** One page of a list that is in order of id, newest first. `read` is asked for one row more, to see if there is one. */
export async function pageById<Row extends { id: string }>(
  query: Fields,
  read: (range: { before: number | undefined; limit: number }) => Promise<Row[]>,
  countAll: () => Promise<Count>,
  urlOf: (query: Query) => string,
): Promise<{ rows: Row[]; pager: Pager }> {
  const before = query.id('before');
  const rows = await read({ before, limit: PAGE_SIZE + 1 });
  // The rows of a later page may have expired, and an empty page would say that there are none at all.
  if (rows.length === 0 && before !== undefined) return pageById(new Fields(), read, countAll, urlOf);
  const next = rows.length > PAGE_SIZE ? rows[PAGE_SIZE - 1]!.id : undefined;
  const count = (before ?? next) === undefined ? { value: rows.length, isExact: true } : await countAll();
  return { rows: rows.slice(0, PAGE_SIZE), pager: pagerOf(query, { name: 'before', next, count }, urlOf) };
}
