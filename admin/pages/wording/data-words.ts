import type { Dictionary } from '../../../platform/contract/dictionary.js';
import { fieldsOf } from '../../actions/schema-fields.js';
import type { Words } from './words.js';

/** A job's data for the partial `data-fields`, with the titles that its form gave to each field and choice. */
export function dataInWords({ language }: Words, data: Dictionary, schema?: object | null) {
  const fields = new Map(fieldsOf(schema ?? undefined, language).map((field) => [field.name, field]));
  return Object.entries(data).map(([name, value]) => {
    const field = fields.get(name);
    const choice = field?.choices.find((each) => each.value === value);
    return { name: field?.title ?? name, value: choice?.title ?? value };
  });
}
