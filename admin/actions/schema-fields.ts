import { readDay } from '../../platform/calendar/typed-date.js';
import { isRecord, type Unchecked } from '../../platform/plugins/member-checks.js';

/** How a property is typed in. What fits no other kind is typed as JSON. */
export type FieldKind = 'text' | 'date' | 'lines' | 'number' | 'flag' | 'choice' | 'choices' | 'json';

/** One property of an object's JSON Schema, as a person fills it in. */
export interface SchemaField {
  readonly name: string;
  readonly kind: FieldKind;
  readonly title: string;
  readonly description: string | undefined;
  readonly isRequired: boolean;
  readonly isSecret: boolean;
  readonly default: unknown;
  readonly choices: readonly { value: unknown; title: string }[];
}

/** A schema's `title` or `description`, from its `translations` if they have the language. */
export function schemaText(
  schema: unknown,
  member: 'title' | 'description',
  language = '',
): string | undefined {
  const own = Object(schema) as Unchecked;
  const translated = Object((Object(own['translations']) as Unchecked)[language]) as Unchecked;
  return [translated[member], own[member]].find((text) => typeof text === 'string');
}

/** A value as it is typed. */
export function typedText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

function choicesOf(property: Unchecked, language: string | undefined): SchemaField['choices'] {
  const { enum: values, oneOf, anyOf } = property;
  const options: unknown = Array.isArray(values)
    ? values.map((value: unknown) => ({ const: value }))
    : (oneOf ?? anyOf);
  if (
    !Array.isArray(options) ||
    !options.every((each): each is Unchecked => isRecord(each) && 'const' in each)
  )
    return [];
  return options
    .filter((option) => option['const'] !== null)
    .map((option) => ({
      value: option['const'],
      title: schemaText(option, 'title', language) ?? typedText(option['const']),
    }));
}

function kindOf(property: Unchecked, hasChoices: boolean): FieldKind {
  const types = [property['type'] ?? 'string'].flat().filter((type) => type !== 'null');
  const type = types.length === 1 && property['$ref'] === undefined ? types[0] : undefined;
  if (hasChoices) return type === 'array' ? 'choices' : 'choice';
  if (type === 'string' && property['format'] === 'date') return 'date';
  if (type === 'string') return property['contentMediaType'] === undefined ? 'text' : 'lines';
  if (type === 'number' || type === 'integer') return 'number';
  return type === 'boolean' ? 'flag' : 'json';
}

/** The fields of a `settingsSchema` or a `dataSchema`, in its order. */
export function fieldsOf(schema: object | undefined, language?: string): SchemaField[] {
  const { properties = {}, required = [] } = (schema ?? {}) as {
    properties?: Unchecked;
    required?: string[];
  };
  return Object.entries(properties).map(([name, given]) => {
    const property = Object(given) as Unchecked;
    const choices = choicesOf(
      property['type'] === 'array' ? (Object(property['items']) as Unchecked) : property,
      language,
    );
    return {
      name,
      kind: kindOf(property, choices.length > 0),
      title: schemaText(property, 'title', language) ?? name,
      description: schemaText(property, 'description', language),
      isRequired: required.includes(name),
      isSecret: property['writeOnly'] === true,
      default: property['default'],
      choices,
    };
  });
}

/** What a typed text stands for. One that does not fit the field stays text, for the schema to refuse. */
export function valueOf({ kind, choices }: SchemaField, text: string): unknown {
  if (kind === 'lines') return text.replaceAll('\r\n', '\n');
  const choice = choices.find(({ value }) => typedText(value) === text);
  if (choice) return choice.value;
  if (kind === 'text' || kind === 'choice') return text;
  if (kind === 'date') {
    const day = readDay(text);
    return day === undefined ? text : new Date(day).toISOString().slice(0, 10);
  }
  // A Chinese keyboard gives full-width digits.
  const plain = kind === 'number' ? text.normalize('NFKC').trim() : text;
  if (kind === 'number') return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : text;
  try {
    return JSON.parse(plain) ?? text;
  } catch {
    return text;
  }
}
