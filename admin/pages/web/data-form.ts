import type { Dictionary } from '../../../platform/contract/dictionary.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { fieldProblems } from '../../../platform/plugins/field-problems.js';
import type { Unchecked } from '../../../platform/plugins/member-checks.js';
import { MASK } from '../../../platform/support/secrets.js';
import type { EditableData } from '../../actions/older-data.js';
import { typedText } from '../../actions/schema-fields.js';
import type { Page } from './page.js';
import { SchemaForm } from './schema-form.js';

/** A longer value is kept as it is and not shown, since a form can carry only so much. */
const LONGEST_SHOWN = 4000;
/** With any of these, a schema may want fields that it does not list. */
const OPEN_KEYWORDS = ['additionalProperties', 'patternProperties', '$ref', 'allOf', 'anyOf', 'oneOf', 'if'];

interface ObjectSchema extends Unchecked {
  properties?: Record<string, unknown>;
  required?: string[];
}

/** What a form's errors are, by the names of their inputs. */
export type FormErrors = Record<string, string>;

/**
 * The form for a job's data, which the partial `data-form` draws. It has a field for each that the type's schema
 * names, each secret, and each that the data at the start has. Any others are typed as lines of `name=value`.
 */
export class DataForm {
  private readonly form: SchemaForm;
  private readonly start: Dictionary;
  private readonly tooLong: string[];
  private readonly leftOut: string[];
  private readonly takesOthers: boolean;

  /** A secret in the data at the start is only a mask, and is given back as that unless the visitor replaces or removes it. */
  constructor(
    private readonly page: Page,
    private readonly type: { dataSchema: object | null; secretFields: readonly string[] },
    { data: start, leftOut }: EditableData = { data: {}, leftOut: [] },
  ) {
    this.leftOut = leftOut;
    const { dataSchema, secretFields } = type;
    const schema = (dataSchema ?? {}) as ObjectSchema;
    const { properties = {}, required = [] } = schema;
    const isClosed = schema['additionalProperties'] === false && !schema['patternProperties'];
    const isAllowed = (name: string) => !isClosed || Object.hasOwn(properties, name);
    this.start = Object.fromEntries(Object.entries(start).filter(([name]) => isAllowed(name)));
    this.tooLong = Object.keys(this.start).filter((name) => start[name]!.length > LONGEST_SHOWN);
    this.takesOthers = !isClosed && (!schema.properties || OPEN_KEYWORDS.some((keyword) => schema[keyword]));

    const names = new Set([...Object.keys(properties), ...required, ...Object.keys(start), ...secretFields]);
    const shown = [...names].filter((name) => isAllowed(name) && !this.tooLong.includes(name));
    const asText = shown.map((name) => {
      // A job's data is all text, whatever else the schema would take. One line would lose a value's breaks.
      const lines = /[\r\n]/.test(this.start[name] ?? '') && { contentMediaType: 'text/plain' };
      return [name, { ...(Object(properties[name]) as object), type: 'string', $ref: undefined, ...lines }];
    });
    this.form = new SchemaForm(page, { properties: Object.fromEntries(asText), required }, secretFields);
  }

  /** What the partial needs. */
  view() {
    const { words, typed } = this.page;
    const others = typed?.whole('otherData') ?? '';
    return {
      inputs: this.form.inputs({ settings: this.start, secrets: Object.keys(this.start) }),
      takesOthers: this.takesOthers,
      others,
      tooLong: this.tooLong.length > 0 && words.list(this.tooLong),
      leftOut: this.leftOut.length > 0 && words.list(this.leftOut),
      mustRetype: typed !== undefined && this.form.fields.some(({ isSecret }) => isSecret),
    };
  }

  /** The data that was sent, and what is wrong with it. */
  read(): { data: Dictionary; errors: FormErrors } {
    const data = new Map<string, string>();
    for (const { name, default: value } of this.form.fields)
      if (typeof value === 'string') data.set(name, value);
    for (const [name, value] of Object.entries(this.start)) data.set(name, value);
    for (const [name, value] of Object.entries(this.form.changes())) {
      if (value !== null) data.set(name, typedText(value));
      else if (this.start[name] !== '') data.delete(name);
    }
    const error = this.takesOthers ? this.readOthersInto(data) : undefined;
    const whole = Object.fromEntries(data);
    return { data: whole, errors: { ...this.check(whole), ...(error && { otherData: error }) } };
  }

  /** What is wrong with data by the type's schema. A secret that is kept is left for the action to check. */
  private check(data: Dictionary): FormErrors {
    const isKept = (name: string) => this.type.secretFields.includes(name) && data[name] === MASK;
    const problems = fieldProblems(this.type.dataSchema, data).filter(({ field }) => !isKept(field));
    return this.form.errors(problems, 'dataForm.whole');
  }

  /** The errors to show if this is a refusal of the data. Anything else is thrown again. */
  errorsOf(error: unknown): FormErrors {
    if (isStoreJobsError(error, 'invalid_data')) return { form: error.message };
    if (isStoreJobsError(error, 'data_too_large')) return { form: this.page.words.t('dataForm.tooLarge') };
    throw error;
  }

  private readOthersInto(data: Map<string, string>): string | undefined {
    const { form, words } = this.page;
    for (const [index, line] of form.whole('otherData').split(/\r?\n/).entries()) {
      if (line.trim() === '') continue;
      // A Chinese keyboard gives a full-width sign.
      const at = line.search(/[=＝]/);
      const name = line.slice(0, Math.max(at, 0)).trim();
      if (name === '') return words.t('dataForm.notAPair', { line: index + 1 });
      if (data.has(name)) return words.t('dataForm.twice', { name });
      data.set(name, line.slice(at + 1).trim());
    }
    return undefined;
  }
}
