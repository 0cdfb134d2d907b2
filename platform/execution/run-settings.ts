import type { IntegrationSettings } from '../contract/integration.js';
import { MASK, Secrets } from '../support/secrets.js';

/** A shorter secret may be a part of ordinary data by chance. */
const SHORTEST_IN_DATA = 8;
const DEEPEST = 64;

function textsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return Object(value) === value ? Object.values(value as object).flatMap(textsIn) : [];
}

function frozen<Value>(value: Value): Value {
  if (Object(value) === value) Object.values(Object.freeze(value) as object).forEach(frozen);
  return value;
}

/** Replaces the texts in arrays and plain objects. What holds none to replace stays the same object. */
function mapTexts(value: unknown, replace: (text: string) => string, depth = 0): unknown {
  if (typeof value === 'string') return replace(value);
  const isData =
    Array.isArray(value) ||
    (Object(value) === value && [Object.prototype, null].includes(Object.getPrototypeOf(value)));
  if (!isData || depth > DEEPEST) return value;
  const entries = Object.entries(value as object);
  const mapped = entries.map(([name, each]) => [replace(name), mapTexts(each, replace, depth + 1)] as const);
  if (mapped.every(([name, each], at) => name === entries[at]![0] && each === entries[at]![1])) return value;
  return Array.isArray(value) ? mapped.map(([, each]) => each) : Object.fromEntries(mapped);
}

const mapJson = (json: string, replace: (text: string) => string) =>
  json === '' ? json : JSON.stringify(mapTexts(JSON.parse(json), replace));

/** One version of a store's settings, as its jobs get them. Many jobs share it, so it is frozen. */
export class RunSettings {
  /** Set once the store has uninstalled the integration. */
  isOnlyForUndos = false;
  readonly secrets: Secrets;
  readonly #texts: readonly string[];
  readonly #spellings: readonly string[];

  /** `earlier` is what the same run had before a renewal. Its secrets stay secret. */
  constructor(
    readonly values: IntegrationSettings,
    readonly secretFields: readonly string[],
    earlier?: RunSettings,
  ) {
    frozen(values);
    this.#texts = [
      ...secretFields.flatMap((field) => textsIn(values[field])),
      ...(earlier ? earlier.#texts : []),
    ];
    this.secrets = Secrets.ofValues(this.#texts);
    this.#spellings = this.#texts
      .filter((text) => text.length >= SHORTEST_IN_DATA)
      .flatMap((text) => [
        text,
        JSON.stringify(text).slice(1, -1),
        encodeURIComponent(Buffer.from(text).toString()),
        Buffer.from(text).toString('base64'),
      ]);
  }

  /** A job's result, masked as its errors are. The keys are not at hand wherever it is shown. */
  maskResult(json: string): string {
    return this.#texts.length === 0 ? json : mapJson(json, (text) => this.secrets.mask(text));
  }

  /** For data that code will read again. Only whole secrets are masked, since a chance match would spoil it. */
  maskData<Value>(value: Value): Value {
    return this.#spellings.length === 0 ? value : (mapTexts(value, this.#maskWhole) as Value);
  }

  /** {@link maskData}, for a JSON text. */
  maskJson(json: string): string {
    return this.#spellings.length === 0 ? json : mapJson(json, this.#maskWhole);
  }

  readonly #maskWhole = (text: string) =>
    this.#spellings.reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
}

/** A service whose methods get their arguments with the run's secret settings masked. */
export function maskingCalls<Service extends object>(service: Service, settings: () => RunSettings): Service {
  const mask = (method: string | symbol, arg: unknown): unknown => {
    if (method === 'batch' && typeof arg === 'function') {
      return (builder: object): unknown => arg(maskingCalls(builder, settings));
    }
    return Object(arg) === arg && 'jobTypeId' in (arg as object) && 'execute' in (arg as object)
      ? arg
      : settings().maskData(arg);
  };
  return new Proxy(service, {
    get(target, name) {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): unknown =>
        member.apply(
          target,
          args.map((arg) => mask(name, arg)),
        );
    },
  });
}
