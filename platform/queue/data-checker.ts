import { Ajv } from 'ajv';
import type { Dictionary } from '../contract/dictionary.js';
import { DataError } from '../contract/errors.js';
import type { JobType } from '../plugins/registry.js';
import { show } from '../support/text.js';
import { encodeData } from './large-data.js';

/** JSON takes at most this many bytes for one UTF-16 unit. */
const MOST_BYTES_PER_UNIT = 6;

/** What data is checked against, and whose name its errors carry. */
export type DataRules = Pick<JobType, 'name' | 'dataProblem'>;

function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1).toLowerCase();
}

const isDictionary = new Ajv({ validateSchema: false, ownProperties: true }).compile({
  type: 'object',
  additionalProperties: { type: 'string' },
});

/** Says why a value is not a dictionary of strings, if it is not. */
export function shapeProblem(data: unknown): string | undefined {
  // JSON would turn a Map or a Date into something else without a word.
  const isObject = Object.prototype.toString.call(data) === '[object Object]';
  if (!isObject || typeof (data as { toJSON?: unknown }).toJSON === 'function') {
    return `it must be a plain object of strings, but its type is ${kindOf(data)}`;
  }
  if (isDictionary(data)) return undefined;
  const [field, value] = Object.entries(data as object).find(([, each]) => typeof each !== 'string')!;
  return `${show(field)} must be a string, but its type is ${kindOf(value)}`;
}

/** Checks a job's data, and turns it into the text that is stored. Errors name fields but never values. */
export class DataChecker {
  /** `noun` is what errors call the thing that is checked. */
  constructor(
    private readonly maxBytes: number,
    private readonly noun = 'data',
  ) {}

  /** `index` is the item's place in a list, if it is in one. */
  toJson(rules: DataRules, data: unknown, index?: number): string {
    return this.encode(rules, data, index, JSON.stringify);
  }

  /** The text that is stored for the data of a job or an event. */
  toStored(rules: DataRules, data: unknown, index?: number): string {
    return this.encode(rules, data, index, encodeData);
  }

  private encode(
    rules: DataRules,
    data: unknown,
    index: number | undefined,
    as: (data: Dictionary) => string,
  ) {
    const problem = shapeProblem(data) ?? rules.dataProblem?.(data);
    if (problem !== undefined) {
      throw new DataError('invalid_data', this.noun, index, `for "${rules.name}" is not valid: ${problem}.`);
    }
    const text = as(data as Dictionary);
    if (text.length * MOST_BYTES_PER_UNIT <= this.maxBytes) return text;
    const bytes = Buffer.byteLength(JSON.stringify(data));
    if (bytes > this.maxBytes) {
      throw new DataError(
        'data_too_large',
        this.noun,
        index,
        `for "${rules.name}" takes ${bytes} bytes as JSON, and the limit is ` +
          `${this.maxBytes}. Store the content elsewhere and pass its id.`,
      );
    }
    return text;
  }
}
