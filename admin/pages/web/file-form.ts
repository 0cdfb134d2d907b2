import { hash } from 'node:crypto';
import type { FileField, JobFile } from '../../../platform/contract/files.js';
import type { StoredFile } from '../../actions/files.js';
import { schemaText } from '../../actions/schema-fields.js';
import { sizeInWords } from '../wording/file-words.js';
import type { FormErrors } from './data-form.js';
import type { Page } from './page.js';

/** A file's own name could be any text. */
const inputName = (name: string) => `file_${hash('sha256', name).slice(0, 12)}`;

/** The files of a new job, which the partial `file-form` draws: those that its type asks for, and an old job's. */
export class FileForm {
  private readonly fields: { name: string; input: string; asked: FileField; old: JobFile | undefined }[];

  constructor(
    private readonly page: Page,
    asked: Readonly<Record<string, FileField>> | null | undefined,
    ofOldJob: readonly JobFile[] = [],
  ) {
    const declared = new Map(Object.entries(asked ?? {}));
    const given = new Map(
      ofOldJob.filter(({ origin }) => origin === 'given').map((file) => [file.name, file]),
    );
    this.fields = [...new Set([...declared.keys(), ...given.keys()])].map((name) => ({
      name,
      input: inputName(name),
      asked: declared.get(name) ?? {},
      old: given.get(name),
    }));
  }

  /** What the partial needs. */
  inputs() {
    const { words, typed, errors } = this.page;
    return this.fields.map(({ name, input, asked, old }) => ({
      name: input,
      title: schemaText(asked, 'title', words.language) ?? name,
      description: schemaText(asked, 'description', words.language),
      accept: asked.accept,
      isOptional: !asked.required,
      kept: old && { fileName: old.fileName, size: sizeInWords(words, old.size) },
      isLeftOut: Boolean(typed?.text(`without_${input}`)),
      lost: typed?.text(`lost_${input}`),
      error: errors[input],
    }));
  }

  /** The files that came with the form, and otherwise the old job's, with an error for each that is missing or refused. */
  read(ofOldJob: Readonly<Record<string, StoredFile>>): {
    files: Record<string, StoredFile>;
    errors: FormErrors;
  } {
    const { form, uploads, words } = this.page;
    const old = new Map(Object.entries(ofOldJob));
    const files = new Map<string, StoredFile>();
    const errors: FormErrors = {};
    for (const { name, input, asked } of this.fields) {
      const file = uploads.files[input] ?? (form.text(`without_${input}`) ? undefined : old.get(name));
      if (file) files.set(name, file);
      else if (asked.required) errors[input] = words.t('fileForm.required');
    }
    for (const [input, error] of Object.entries(uploads.errors))
      errors[this.fields.some((field) => field.input === input) ? input : 'form'] = error;
    return { files: Object.fromEntries(files), errors };
  }

  /** Call it before the form is opened again. No page can fill in a file, so it names those to choose once more. */
  noteLost(): void {
    const lost = Object.entries(this.page.uploads.files).map(
      ([input, file]) => [`lost_${input}`, file.fileName] as const,
    );
    this.page.form = this.page.form.with(Object.fromEntries(lost));
  }
}
