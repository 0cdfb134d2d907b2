/** A query string's fields. Empty ones are left out. */
export type Query = Record<string, string | number | undefined>;

/** A browser would resolve the segments `.` and `..`, which are lawful ids, so those get a mark in front. */
function toSegment(id: string): string {
  return encodeURIComponent(/^~*\.\.?$/.test(id) ? `~${id}` : id);
}

/** The id that a decoded segment of a path stands for. */
export function fromSegment(segment: string): string {
  return /^~+\.\.?$/.test(segment) ? segment.slice(1) : segment;
}

/** The address of a page under `base`. Each segment is an id or a word, and is escaped. */
export function urlOf(base: string, segments: readonly string[], query: Query = {}): string {
  const filled = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(
    filled.map(([name, value]): [string, string] => [name, String(value)]),
  ).toString();
  const path = [base, ...segments.map(toSegment)].join('/') || '/';
  return search ? `${path}?${search}` : path;
}

/** An address without its query. */
export function pathOf(url: string): string {
  return url.split('?', 1)[0]!;
}

/** An address that names this answer to a form, or without an id, none. */
export function withAnswer(url: string, id?: string): string {
  const query = new URLSearchParams(url.slice(pathOf(url).length));
  if (id === undefined && !query.has('answer')) return url;
  if (id === undefined) query.delete('answer');
  else query.set('answer', id);
  return query.size > 0 ? `${pathOf(url)}?${query.toString()}` : pathOf(url);
}

/** Whether an address from a form is one of the admin's own pages, and so safe to redirect to. */
export function isOwnUrl(base: string, url: string): boolean {
  const origin = 'http://admin.invalid';
  if (!url.startsWith('/') || !URL.canParse(url, origin)) return false;
  const parsed = new URL(url, origin);
  return parsed.origin === origin && `${parsed.pathname}/`.startsWith(`${base}/`);
}
