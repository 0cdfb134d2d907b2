import stringWidth from 'string-width';

/** What a terminal would obey, or what would reorder the text around it. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const LONGEST_CELL = 60;
const PROGRESS_EVERY_MS = { terminal: 250, log: 2000 };

/** Anything that can be shown in a table. */
export type Cell = string | number | Date | null | undefined;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Text as one line that a terminal only displays. */
export function plain(text: string): string {
  return text.replaceAll('\n', '\\n').replace(UNSAFE, escaped);
}

/** A value as text. Times are in UTC, to the second. */
export function textOf(cell: Cell): string {
  return cell instanceof Date ? cell.toISOString().replace(/\.\d+Z$/, 'Z') : String(cell ?? '');
}

/** Cuts text that would stretch a table. */
export function brief(text: string | undefined = ''): string {
  return text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

/** "1 job", "1,200 jobs". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Rows as lines, with their columns aligned. */
export function aligned(rows: readonly (readonly Cell[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => plain(textOf(cell))));
  const widths: number[] = [];
  for (const row of cells) {
    row.slice(0, -1).forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell))));
  }
  const pad = (cell: string, at: number) =>
    cell + ' '.repeat(Math.max((widths[at] ?? 0) - stringWidth(cell), 0));
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}

/** A table with a column for each function, or one line if there are no items. */
export function table<Item>(
  items: readonly Item[],
  columns: Record<string, (item: Item) => Cell>,
  ifEmpty: string,
): string[] {
  if (items.length === 0) return [ifEmpty];
  const rows = items.map((item) => Object.values(columns).map((read) => read(item)));
  return aligned([Object.keys(columns), ...rows]);
}

/** Writes lines to standard output or error. */
export function writeLines(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  stream.write(lines.map((line) => `${plain(line)}\n`).join(''));
}

/** Writes one line of JSON, in which what is absent is null. */
export function writeJson(stream: NodeJS.WriteStream, value: unknown): void {
  writeLines(stream, [JSON.stringify(value, (_name, each: unknown) => each ?? null)]);
}

/** Says on standard error how work is going, until it ends. Quick work says nothing. */
export async function withProgress<Result>(status: () => string, work: Promise<Result>): Promise<Result> {
  const { stderr } = process;
  const began = performance.now();
  const clear = () => stderr.isTTY && stderr.write('\r\x1b[K');
  const timer = setInterval(
    () => {
      const line = plain(`${status()} (${Math.round((performance.now() - began) / 1000)} s)`);
      clear();
      stderr.write(stderr.isTTY ? line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`);
    },
    PROGRESS_EVERY_MS[stderr.isTTY ? 'terminal' : 'log'],
  );
  try {
    return await work;
  } finally {
    clearInterval(timer);
    clear();
  }
}
