import { NonRetryableError } from 'storejobs';
import { TITLES } from './import-form.js';

const MOST_SHOWN = 60;
const MOST_LISTED = 12;

/** The way out for text that is in another encoding than it was read in. */
export const ENCODING_ADVICE = `Choose the file's "${TITLES.encoding}", or save it as "CSV UTF-8".`;

/** Something that the merchant must put right in the file. Rows are numbered as a spreadsheet shows them. */
export function fileProblem(row: number, cause: string): NonRetryableError {
  return new NonRetryableError(`Row ${row}: ${cause}`);
}

/** A cell's text, for a message. */
export function quoted(cell: string): string {
  const start = cell.slice(0, MOST_SHOWN).replace(/[\p{Cc}\p{Cs}]/gu, '\ufffd');
  return `"${start}${cell.length > MOST_SHOWN ? '…' : ''}"`;
}

/** Some cells' texts, for a message: `"A", "B" and 3 more`. */
export function listed(cells: readonly string[], most = MOST_LISTED): string {
  const more = cells.length > most ? [`${cells.length - most} more`] : [];
  return new Intl.ListFormat('en-GB').format([...cells.slice(0, most).map(quoted), ...more]);
}
