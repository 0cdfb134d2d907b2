import { FILE_NAME_RULE, isFileName, MOST_GIVEN_FILES } from '../support/file-names.js';
import { expect, isRecord, joined, unknownSettings } from './member-checks.js';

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
  const member = `files.${name}`;
  if (!isRecord(field)) return expect(member, field, "an object such as { title: 'Price list' }", false);
  const { title = '', description = '', accept = '', required = false, translations = {} } = field;
  return joined(
    expect(`${member}.title`, title, 'text', typeof title === 'string'),
    expect(`${member}.description`, description, 'text', typeof description === 'string'),
    expect(`${member}.accept`, accept, "text such as '.csv,text/csv'", typeof accept === 'string'),
    expect(`${member}.required`, required, 'true or false', typeof required === 'boolean'),
    expect(
      `${member}.translations`,
      translations,
      "an object such as { 'zh-CN': { title } }",
      isRecord(translations),
    ),
    ...unknownSettings(member, field, ['title', 'description', 'accept', 'required', 'translations']),
  );
}
