// A host that runs TypeScript has its modules in Node's own cache, which jiti cannot see. So in such a process each
// file is first offered to the host's loader, and the host and its plugins have one copy of it.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Tsconfigs } from './tsconfigs.js';

const require = createRequire(import.meta.url);

const LOADER_FLAG = /\b(tsx|ts-node|swc-node|jiti|experimental-(strip|transform)-types)\b/;
/** Under other settings than its own, a file with decorators or JSX would load, and then do something else. */
const MUST_AGREE = ['experimentalDecorators', 'jsx', 'jsxFactory', 'jsxImportSource'] as const;

function hostRunsTypeScript(): boolean {
  const flags = [...process.execArgv, process.env['NODE_OPTIONS']].join(' ');
  return /\.[cm]?tsx?$/.test(process.argv[1] ?? '') || LOADER_FLAG.test(flags) || '.ts' in require.extensions;
}

/** Whether to offer a file to the host's loader. That goes by the `tsconfig.json` of the working folder. */
export function isForHostLoader(file: string, tsconfigs: Tsconfigs): boolean {
  if (!/\.[cm]?tsx?$/.test(file) || !hostRunsTypeScript()) return false;
  const hosts = tsconfigs.nearest(process.cwd());
  const hostOptions = hosts.includes(file) ? hosts.options : {};
  const { options } = tsconfigs.nearest(dirname(file));
  return MUST_AGREE.every((name) => (options[name] || undefined) === (hostOptions[name] || undefined));
}

/** The file's exports, or nothing if the host's loader fails on it. jiti then tries, and reports what is wrong. */
export async function importAsHost(file: string): Promise<object | undefined> {
  // Node would take the entry that jiti has made for a CommonJS module that is still loading.
  const entry = require.cache[file];
  delete require.cache[file];
  try {
    const module = (await import(pathToFileURL(file).href)) as { default?: { __esModule?: boolean } };
    const isCompiledToCommonJs = module.default?.['__esModule'] === true;
    return isCompiledToCommonJs ? module.default : module;
  } catch {
    require.cache[file] = entry;
    return undefined;
  }
}
