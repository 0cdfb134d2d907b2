// A schema can be valid and still not be what its author meant. These find the two such mistakes that cost jobs.
import { distance } from 'fastest-levenshtein';
import traverse from 'json-schema-traverse';
import { isRecord } from './member-checks.js';

/** The keywords that restrict data, and are long enough that a near miss is no word of the author's own. */
const RESTRICTING = [
  'required',
  'properties',
  'additionalProperties',
  'patternProperties',
  'propertyNames',
  'minProperties',
  'maxProperties',
  'dependencies',
  'dependentRequired',
  'minLength',
  'maxLength',
  'pattern',
  'minimum',
  'maximum',
];

const AS_TEXT: Record<string, string> = {
  integer: "Use { type: 'string', pattern: '^-?[0-9]+$' }",
  number: "Use { type: 'string', pattern: '^-?[0-9]+([.][0-9]+)?$' }",
  boolean: "Use { enum: ['true', 'false'] }",
  null: "Use type: 'string', and leave the field out where it has no value",
};

/** Throws for an unknown keyword that is nearly a restricting one, since it would check nothing. */
export function refuseMisspeltKeywords(schema: object, isKeyword: (name: string) => boolean): void {
  traverse(schema, (part: object) => {
    for (const name of Object.keys(part).filter((key) => !isKeyword(key) && !key.startsWith('x-'))) {
      const meant = RESTRICTING.find((keyword) => distance(name, keyword) <= 2);
      if (meant === undefined) continue;
      throw new Error(`"${name}" is no keyword. Write "${meant}", or begin a keyword of your own with x-`);
    }
  });
}

const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

/** What a `$ref` within the schema points to. */
function target(root: object, ref: unknown): unknown {
  if (typeof ref !== 'string' || !ref.startsWith('#/')) return undefined;
  let found: unknown = root;
  for (const step of ref.split('/').slice(1)) {
    found = Reflect.get(Object(found), decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  }
  return found;
}

/** Why no string can meet a field's schema, with the way out, if its types or values say so. */
function whyNoString(root: object, schema: unknown, above: readonly unknown[] = []): string | undefined {
  if (!isRecord(schema) || above.includes(schema)) return undefined;
  const types = listOf(schema['type']).map(String);
  if (types.length > 0 && !types.includes('string')) {
    const wayOut = AS_TEXT[types[0]!] ?? "Use type: 'string', and pass the value as JSON";
    return `has type '${types.join("' or '")}', but every value in a job's data is a string. ${wayOut}`;
  }
  const values = 'const' in schema ? [schema['const']] : listOf(schema['enum']);
  if (values.length > 0 && !values.some((value) => typeof value === 'string')) {
    const texts = JSON.stringify(values.map((value) => JSON.stringify(value)));
    return `allows no string, but every value in a job's data is one. Use { enum: ${texts} }`;
  }
  const why = (part: unknown) => whyNoString(root, part, [...above, schema]);
  const ofAll = [target(root, schema['$ref']), ...listOf(schema['allOf'])].map(why);
  const ofChoices = [schema['anyOf'], schema['oneOf']].map((choices) => listOf(choices).map(why));
  return [...ofAll, ...ofChoices.filter((reasons) => reasons.every(Boolean)).flat()].find(Boolean);
}

/** The schema, and its parts that say what the data as a whole must be. */
function partsForData(root: object): Record<string, unknown>[] {
  const parts = new Set<unknown>([root]);
  for (const part of parts) {
    if (!isRecord(part)) continue;
    const inner = ['allOf', 'anyOf', 'oneOf', 'then', 'else'].flatMap((keyword) => listOf(part[keyword]));
    for (const each of [target(root, part['$ref']), ...inner]) parts.add(each);
  }
  return [...parts].filter(isRecord);
}

/** Throws if a job's schema asks for what a dictionary of strings cannot have. */
export function refuseUnmeetableFields(root: Record<string, unknown>): void {
  if (root['type'] !== undefined && !listOf(root['type']).includes('object')) {
    throw new Error("a job's data is an object of strings. Use type: 'object'");
  }
  for (const part of partsForData(root)) {
    const fields: [string, unknown][] = [
      ...Object.entries(part['properties'] ?? {}),
      ...Object.entries(part['patternProperties'] ?? {}),
      ['additionalProperties', part['additionalProperties']],
    ];
    for (const [name, schema] of fields) {
      const why = whyNoString(root, schema);
      if (why !== undefined) throw new Error(`${JSON.stringify(name)} ${why}`);
    }
  }
}
