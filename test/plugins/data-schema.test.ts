import assert from 'node:assert/strict';
import { pluginProblems } from '../../platform/plugins/check-plugin.js';
import { compileDataSchema } from '../../platform/plugins/data-schema.js';
import { defineJob } from '../support/platform.js';

const problemsOf = (dataSchema) => pluginProblems(defineJob(undefined, { dataSchema }));
const field = (schema, more = {}) => ({ type: 'object', properties: { n: schema }, ...more });

describe("a job's JSON Schema", () => {
  /** Each with data that meets it, and data that does not. */
  const valid = {
    'a keyword of its own': [field({ 'x-order': 1, example: '7', widget: 'text', maxLength: 1 }), '7', '77'],
    'an "id" of its own': [field({ id: 'n', maxLength: 1 }, { id: 7 }), '7', '77'],
    "OpenAPI's nullable with no type": [field({ nullable: true, allOf: [{ const: 'a' }] }), 'a', 'b'],
    'a format of its own': [field({ format: 'sku', minLength: 2 }), 'AB', 'A'],
    '"else" without "if"': [field({ else: { const: 'a' }, maxLength: 1 }), 'b', 'bb'],
    'a field that a pattern matches too': [
      field({}, { patternProperties: { '^n': { const: 'a' } } }),
      'a',
      'b',
    ],
    'a pattern with a needless escape': [field({ pattern: '^\\d\\-\\d$' }), '1-2', '12'],
    'a pattern with a Unicode class': [field({ pattern: '^\\p{L}$' }), 'ş', '1'],
    'several types': [field({ type: ['integer', 'string'], maxLength: 1 }), '1', '11'],
    'a branch for strings': [field({ anyOf: [{ type: 'null' }, { const: 'a' }] }), 'a', 'b'],
    'draft 4': [
      field({ enum: ['a'] }, { $schema: 'http://json-schema.org/draft-04/schema#', id: 'a' }),
      'a',
      'b',
    ],
    'draft 6': [field({ const: 'a' }, { $schema: 'http://json-schema.org/draft-06/schema#' }), 'a', 'b'],
    'draft 7 by https': [
      field({ const: 'a' }, { $schema: 'https://json-schema.org/draft-07/schema' }),
      'a',
      'b',
    ],
    'a later keyword and no draft': [
      { anyOf: [field({ const: 'a' }), {}], unevaluatedProperties: false },
      'a',
      'b',
    ],
  };
  for (const [what, [schema, good, bad]] of Object.entries(valid)) {
    it(`may have ${what}`, () => {
      assert.deepEqual(problemsOf(schema), []);
      const check = compileDataSchema(schema);
      assert.equal(check({ n: good }), undefined);
      assert.match(check({ n: bad }), /"n"/);
    });
  }

  it('is refused at load, with the way out, if no string can meet a field', () => {
    const unmeetable = [
      [field({ type: 'integer' }), /"n" has type 'integer'.*string.*pattern: '\^-\?\[0-9\]\+\$'/],
      [field({ type: ['boolean', 'null'] }), /"n".*enum: \['true', 'false'\]/],
      [field({ type: 'array' }), /"n".*JSON/],
      [field({ enum: [1, 2] }), /"n".*\["1","2"\]/],
      [field({ const: true }), /"n".*\["true"\]/],
      [field({ oneOf: [{ type: 'number' }, { type: 'null' }] }), /"n" has type 'number'/],
      [field({ $ref: '#/$defs/count' }, { $defs: { count: { allOf: [{ type: 'integer' }] } } }), /"n"/],
      [{ allOf: [field({ type: 'integer' })] }, /"n"/],
      [{ $ref: '#/definitions/a', definitions: { a: field({ type: 'integer' }) } }, /"n"/],
      [{ additionalProperties: { type: 'number' } }, /additionalProperties/],
      [{ type: 'array' }, /type: 'object'/],
    ];
    for (const [schema, wayOut] of unmeetable) assert.match(problemsOf(schema).join(), wayOut);
  });

  it('is refused for a misspelt keyword, which would check nothing, but not for a field of such a name', () => {
    assert.match(problemsOf(field({ maxlength: 1 })).join(), /"maxlength".*"maxLength".*x-/);
    assert.deepEqual(
      problemsOf({ properties: { requried: { default: 'a' } }, examples: [{ typ: 'a' }] }),
      [],
    );
  });
});
