import { FILE_NAME_RULE, isFileName, MOST_GIVEN_FILES } from '../support/file-names.js';
import { expect, isRecord, joined, must, optional, OPTIONAL_TEXT, settingsRule } from './member-checks.js';

const FIELD = settingsRule("an object such as { title: 'Price list' }", {
  title: OPTIONAL_TEXT,
  description: OPTIONAL_TEXT,
  accept: optional(must("text such as '.csv,text/csv'", (accept) => typeof accept === 'string')),
  required: optional(must('true or false', (required) => typeof required === 'boolean')),
  translations: optional(must("an object such as { 'zh-CN': { title } }", isRecord)),
});

/** What is wrong with a plugin's `files`, if anything is. */
export function filesProblem(files: unknown): string | undefined {
  if (files === undefined) return undefined;
  if (!isRecord(files) || Object.keys(files).length > MOST_GIVEN_FILES) {
    const wanted = `an object of at most ${MOST_GIVEN_FILES} files, such as { list: { title: 'Price list' } }`;
    return expect('files', files, wanted, false);
  }
  return joined(...Object.entries(files).map(([name, field]) => fieldProblem(name, field)));
}

function fieldProblem(name: string, field: unknown): string | undefined {
  if (!isFileName(name)) return expect('a name in files', name, FILE_NAME_RULE, false);
  return FIELD(`files.${name}`, field);
}
