import { NonRetryableError } from 'storejobs';

const MOST_SHOWN = 60;

/** Something that the merchant must put right in the file. Rows are numbered as a spreadsheet shows them. */
export function fileProblem(row: number, cause: string): NonRetryableError {
  return new NonRetryableError(`Row ${row}: ${cause}`);
}

/** A cell's text, for a message. */
export function quoted(cell: string): string {
  return `"${cell.length > MOST_SHOWN ? `${cell.slice(0, MOST_SHOWN)}…` : cell}"`;
}
