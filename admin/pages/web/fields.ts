import parse from 'co-body';
import type { Context } from 'koa';
import { parseId, storableText } from '../../../platform/support/text.js';
import { Refusal } from './refusal.js';

const LONGEST_VALUE = 2000;
/** The most that a form's fields may take. */
export const LARGEST_FORM_BYTES = 64 * 1024;
/** Passwords and tokens, which no form is filled in with again. */
const SECRET_FIELDS = ['csrf', 'once', 'password', 'current', 'repeated'];
/** Starts the name of any other field that is kept from forms in that way. */
export const SECRET_PREFIX = 'secret_';

/** The fields of a form or a query string, as text, whatever shape their parser gave them. */
export class Fields {
  constructor(private readonly values: unknown = {}) {}

  /** Every value of a field that repeats. Some parsers turn a long list into an object. */
  list(name: string, longest = LONGEST_VALUE): string[] {
    const value: unknown = (Object(this.values) as Record<string, unknown>)[name];
    const items: unknown[] = typeof value === 'object' && value !== null ? Object.values(value) : [value];
    return items.filter((item) => typeof item === 'string').map((item) => storableText(item, longest));
  }

  all(): Record<string, string[]> {
    return Object.fromEntries(
      Object.keys(Object(this.values) as object).map((name) => [name, this.list(name, Infinity)]),
    );
  }

  /** A copy with these fields replaced. */
  with(changes: Record<string, string>): Fields {
    return new Fields({ ...this.all(), ...changes });
  }

  /** The fields that may be shown again. */
  typed(): Record<string, string[]> {
    return Object.fromEntries(
      Object.entries(this.all()).filter(
        ([name]) => !SECRET_FIELDS.includes(name) && !name.startsWith(SECRET_PREFIX),
      ),
    );
  }

  /** Empty if it is missing. */
  text(name: string): string {
    return this.list(name)[0] ?? '';
  }

  /** Like `text`, for a value that must not be cut short, such as a key. */
  whole(name: string): string {
    return this.list(name, Infinity)[0] ?? '';
  }

  /** For fields that our own pages fill in: `undefined` if it is empty, and refused if `read` makes nothing of it. */
  optional<Value>(name: string, read: (text: string) => Value | undefined): Value | undefined {
    const text = this.text(name);
    if (text === '') return undefined;
    const value = read(text);
    if (value === undefined) throw new Refusal('bad_request');
    return value;
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    return this.optional(name, (text) => choices.find((choice) => choice === text));
  }

  id(name: string): number | undefined {
    return this.optional(name, parseId);
  }

  count(name: string): number | undefined {
    return this.optional(name, (text) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined));
  }
}

/** Reads a posted form, or takes it from the host's body parser if that has read it already. */
export async function readForm(ctx: Context): Promise<Fields> {
  if (ctx.req.readableEnded) return new Fields((ctx.request as { body?: unknown }).body);
  try {
    return new Fields(await parse.form(ctx.req, { limit: LARGEST_FORM_BYTES }));
  } catch (error) {
    throw new Refusal((error as { status?: number }).status === 413 ? 'too_large' : 'bad_request');
  }
}
