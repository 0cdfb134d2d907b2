import { readdirSync, readFileSync } from 'node:fs';
import Handlebars from 'handlebars';
import type { Words } from '../wording/words.js';
import { type Query, urlOf } from './urls.js';

const FOLDER = new URL('../views/', import.meta.url);

/** What every template can read as `@name`, beside its own model. */
export interface Frame {
  words: Words;
  base: string;
  /** The store whose pages these are, if any. */
  storeId: string | undefined;
  assetVersion: string;
  [name: string]: unknown;
}

/** Renders a view by its file's name. */
export type Views = (name: string, model: object, frame: Frame) => string;

type Helper = (frame: Frame, args: never, hash: Query) => unknown;

const HELPERS: Record<string, Helper> = {
  t: ({ words }, key: string[], values) => words.t(key.join('.'), values),
  number: ({ words }, [value]: [number]) => words.number(value),
  duration: ({ words }, [ms]: [number]) => words.duration(ms),
  when: ({ words }, [at]: [Date | number]) => {
    const instant = new Date(at);
    const text = Handlebars.escapeExpression(words.time(instant));
    return new Handlebars.SafeString(`<time datetime="${instant.toISOString()}">${text}</time>`);
  },
  adminUrl: ({ base }, segments: unknown[], query) => urlOf(base, segments.map(String), query),
  storeUrl: ({ base, storeId }, segments: unknown[], query) =>
    urlOf(base, ['stores', storeId, ...segments].map(String), query),
  asset: ({ base, assetVersion }, [name]: [string]) => urlOf(base, ['assets', name], { v: assetVersion }),
  eq: (_frame, [a, b]: unknown[]) => a === b,
  either: (_frame, [a, b]: unknown[]) => a || b,
  not: (_frame, [value]: unknown[]) => !value,
};

function* templatesIn(folder: URL): Generator<[name: string, source: string]> {
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.hbs'))) {
    yield [file.replace(/\.hbs$/, ''), readFileSync(new URL(file, folder), 'utf8')];
  }
}

let compiled: Views | undefined;

/** The views hold nothing of any admin's, so all in a process share them. */
export function loadViews(): Views {
  return (compiled ??= compileViews());
}

/** Uses a Handlebars of its own, apart from any that the host uses. */
function compileViews(): Views {
  const handlebars = Handlebars.create();
  const compile = (source: string) => handlebars.compile(source, { preventIndent: true });
  for (const [name, helper] of Object.entries(HELPERS)) {
    handlebars.registerHelper(name, (...args: unknown[]) => {
      const { data, hash } = args.pop() as { data: Frame; hash: Query };
      return helper(data, args as never, hash);
    });
  }
  for (const [name, source] of templatesIn(new URL('partials/', FOLDER))) {
    handlebars.registerPartial(name, compile(source));
  }
  const views = new Map([...templatesIn(FOLDER)].map(([name, source]) => [name, compile(source)]));
  return (name, model, frame) => views.get(name)!(model, { data: frame });
}
