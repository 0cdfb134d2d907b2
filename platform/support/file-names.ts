import { isLabel } from './text.js';

/** The most files that a job can be given. */
export const MOST_GIVEN_FILES = 20;

/** What {@link isFileName} asks for, in words. */
export const FILE_NAME_RULE = 'one line of at most 200 characters, other than "." and ".."';

/** Whether a job can have a file under this name. The name becomes a segment of the file's address. */
export function isFileName(name: unknown): name is string {
  return isLabel(name, 200) && name !== '.' && name !== '..';
}
