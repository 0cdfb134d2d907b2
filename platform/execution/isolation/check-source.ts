import type { IsolatedSource, IsolationOptions } from '../../contract/isolation.js';
import {
  DURATION,
  expect,
  expectCount,
  isRecord,
  type Unchecked,
  unknownSettings,
} from '../../plugins/member-checks.js';
import { isLabel } from '../../support/text.js';

/** {@link IsolationOptions} with every default filled in. */
export type Isolation = { readonly [Name in keyof IsolationOptions]-?: NonNullable<IsolationOptions[Name]> };

const DEFAULTS: Isolation = {
  memoryMb: 256,
  services: [],
  env: {},
  read: [],
  maxProcesses: 8,
  idleMs: 60_000,
  loadTimeoutMs: 15_000,
};

const MOST_MEMORY_MB = 1024 * 1024;
const MOST_PROCESSES = 256;
const SERVICE_NAME = /^[^.\s]+(\.[^.\s]+)?$/;

const isListOf = (value: unknown, isItem: (item: unknown) => boolean) =>
  Array.isArray(value) && Array.from(value).every(isItem);

/** A checked source's options. */
export function isolationOf({ isolated }: IsolatedSource): Isolation {
  const given = Object.entries(isolated).filter(([, value]) => value !== undefined);
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

function optionProblems(options: Unchecked): (string | undefined)[] {
  const { memoryMb, services, env, read, maxProcesses, idleMs, loadTimeoutMs } = options;
  const areServices = isListOf(services, (name) => typeof name === 'string' && SERVICE_NAME.test(name));
  const isEnv =
    isRecord(env) && Object.values(env).every((value) => value === undefined || typeof value === 'string');
  return [
    expectCount('isolated.memoryMb', memoryMb, MOST_MEMORY_MB),
    expect('isolated.services', services, "a list of names, such as ['mailer', 'orders.find']", areServices),
    // The value is left out, since it may hold a key.
    isEnv ? undefined : 'isolated.env must be an object of strings',
    expect(
      'isolated.read',
      read,
      'a list of paths',
      isListOf(read, (path) => isLabel(path, Infinity)),
    ),
    maxProcesses === 1
      ? 'isolated.maxProcesses is 1: it must be at least 2, so that a blocked process does not hold up every store'
      : expectCount('isolated.maxProcesses', maxProcesses, MOST_PROCESSES),
    DURATION('isolated.idleMs', idleMs),
    DURATION('isolated.loadTimeoutMs', loadTimeoutMs),
    ...unknownSettings('isolated', options, Object.keys(DEFAULTS)),
  ];
}

/** Everything that is wrong with `{ source, isolated }`, before anything is loaded. */
export function sourceProblems(candidate: object): string[] {
  const { source, isolated, ...others } = candidate as Unchecked;
  const isSource = isLabel(source, Infinity) || source instanceof URL;
  const hasOptions = isolated === true || isRecord(isolated);
  return [
    expect(
      'source',
      source,
      'a path or a package name, since a class or an object is loaded already',
      isSource,
    ),
    expect('isolated', isolated, 'true, or an object such as { memoryMb: 128 }', hasOptions),
    ...Object.keys(others).map((name) => `${name} is unknown here: the options go inside "isolated"`),
    ...(hasOptions ? optionProblems(isolationOf(candidate as IsolatedSource)) : []),
  ].filter((problem) => problem !== undefined);
}
