import { hash } from 'node:crypto';
import type { FieldProblem } from '../../../platform/plugins/field-problems.js';
import { fieldsOf, type SchemaField, typedText, valueOf } from '../../actions/schema-fields.js';
import type { Words } from '../wording/words.js';
import { type Fields, SECRET_PREFIX } from './fields.js';
import type { Page } from './page.js';

type Values = Readonly<Record<string, unknown>>;

/** The schema keywords that have a message of their own, filled in with their `limit`. */
const LIMITS = [
  'minLength',
  'maxLength',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'minItems',
  'maxItems',
];
const FORMATS: Readonly<Record<string, string>> = { uri: 'url', url: 'url', email: 'email', date: 'date' };

/** Form parsers read dots and brackets in a name as nesting. */
const safeName = ({ name }: SchemaField) => name.replace(/\W/g, (sign) => `-${sign.charCodeAt(0)}-`);
const inputName = (field: SchemaField) => `${field.isSecret ? SECRET_PREFIX : 'field_'}${safeName(field)}`;
const digestOf = (value: unknown) => hash('sha256', JSON.stringify(value ?? null), 'base64url');

function textsOf({ kind }: SchemaField, value: unknown): string[] {
  if (kind === 'choices') return Array.isArray(value) ? value.map(typedText) : [];
  return [kind === 'json' ? (JSON.stringify(value, null, 2) ?? '') : typedText(value)];
}

/** Null for a field that was left empty. */
function readField(form: Fields, field: SchemaField): unknown {
  const name = inputName(field);
  if (!field.isSecret && field.kind === 'flag') return form.text(name) !== '';
  if (!field.isSecret && field.kind === 'choices') {
    const chosen = form.list(name).map((text) => valueOf(field, text));
    // Removing the setting would bring its default back.
    return chosen.length === 0 && field.default === undefined ? null : chosen;
  }
  const text = form.whole(name);
  if (text.trim() === '') return null;
  // Pasting often brings a space along.
  return valueOf(field, field.kind === 'text' ? text.trim() : text);
}

function problemInWords(
  words: Words,
  { kind }: SchemaField,
  { keyword, params, message }: FieldProblem,
): string {
  const say = (name: string, values = {}) => words.t(`schemaForm.${name}`, values);
  if (keyword === 'required') return say(kind.startsWith('choice') ? 'choose' : 'required');
  if (LIMITS.includes(keyword)) return say(keyword, { limit: params['limit'] });
  if (kind.startsWith('choice')) return say('choose');
  if (keyword === 'type' && kind === 'number')
    return say(params['type'] === 'integer' ? 'integer' : 'number');
  if (kind === 'json') return say('json', { message });
  return say((keyword === 'format' && FORMATS[String(params['format'])]) || 'form');
}

/** The form for an object's JSON Schema. The partial `schema-form` draws what {@link inputs} gives. */
export class SchemaForm {
  readonly fields: readonly SchemaField[];

  constructor(
    private readonly page: Page,
    schema: object | undefined,
    moreSecrets: readonly string[] = [],
  ) {
    this.fields = fieldsOf(schema, page.words.language).map((field) =>
      moreSecrets.includes(field.name) ? { ...field, isSecret: true } : field,
    );
  }

  /** Filled in with what was typed, or else with the stored values or the defaults. A secret is never filled in. */
  inputs(stored?: { settings: Values; secrets: readonly string[] }) {
    const { typed, errors } = this.page;
    return this.fields.map((field) => {
      const { isSecret, kind } = field;
      const name = inputName(field);
      const value = stored?.settings[field.name] ?? field.default;
      const texts = isSecret ? [] : typed ? typed.list(name, Infinity) : textsOf(field, value);
      const isSaved = isSecret && stored?.secrets.includes(field.name) === true;
      const isLong = kind === 'lines' || kind === 'json';
      return {
        ...field,
        name,
        control: isLong ? 'textarea' : isSecret ? 'password' : kind,
        text: texts[0],
        isChecked: texts[0] === 'true',
        choices: field.choices.map(({ value: choice, title }) => {
          const text = typedText(choice);
          return { text, title, isChosen: texts.includes(text) };
        }),
        hasChoice: field.choices.some(({ value: choice }) => texts.includes(typedText(choice))),
        isSaved,
        isOptional: !field.isRequired && field.default === undefined && kind !== 'flag',
        removeName: isSaved && !field.isRequired && `remove_${safeName(field)}`,
        seen: stored && !isSecret && (typed ? typed.text(`seen_${name}`) : digestOf(value)),
        error: errors[name],
      };
    });
  }

  /**
   * The values that the visitor has changed, with null for those that they have emptied. Leaving out the rest keeps
   * what someone else has saved since the page was drawn.
   */
  changes(): Values {
    const { form } = this.page;
    const changed = this.fields.flatMap((field) => {
      const value = readField(form, field);
      const isKept = field.isSecret
        ? value === null && !form.text(`remove_${safeName(field)}`)
        : digestOf(value) === form.text(`seen_${inputName(field)}`);
      return isKept ? [] : [[field.name, value] as const];
    });
    return Object.fromEntries(changed);
  }

  /** The first problem of each input, by its name. One that belongs to no input is under `form`, in the message `ofWhole`. */
  errors(problems: readonly FieldProblem[], ofWhole = 'schemaForm.whole'): Record<string, string> {
    const { words } = this.page;
    const entries = problems.toReversed().map((problem) => {
      const field = this.fields.find(({ name }) => name === problem.field);
      return field
        ? ([inputName(field), problemInWords(words, field, problem)] as const)
        : (['form', words.t(ofWhole, { message: problem.message })] as const);
    });
    return Object.fromEntries(entries);
  }
}
