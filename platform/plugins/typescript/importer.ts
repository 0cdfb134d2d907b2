import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createJiti, type Jiti, type JitiOptions, type TransformOptions } from 'jiti';
import { replaceSpecifiers } from './aliases.js';
import { prepareDecorators } from './decorators.js';
import { importAsHost, isForHostLoader } from './host-loader.js';
import { type Tsconfig, Tsconfigs } from './tsconfigs.js';

/** The name under which compiled code finds {@link importAsHost}. */
const HOST_LOADER = 'storejobs:host-loader';
const RELATIVE = /^\.\.?(\/|$)/;
const EXTENSIONS = ['.js', '.mjs', '.cjs', '.ts', '.tsx', '.mts', '.cts', '.jsx'];

type ImporterOptions = Pick<JitiOptions, 'virtualModules' | 'interopDefault'> & {
  /** Off by default. jiti's own choice may be the shared temporary folder, where another user could plant code. */
  cacheFolder?: string | undefined;
};

function jsxOptions({ options }: Tsconfig): TransformOptions['jsx'] {
  if (options.jsx === undefined || options.jsx === 'react') {
    return { runtime: 'classic', pragma: options.jsxFactory, pragmaFrag: options.jsxFragmentFactory };
  }
  return { runtime: 'automatic', importSource: options.jsxImportSource };
}

/** Imports a project's TypeScript as its `tsconfig.json` says: with its decorators, `paths` and JSX. */
export class Importer {
  private readonly tsconfigs = new Tsconfigs();
  private readonly compiler: Jiti;
  private readonly jiti: Jiti;

  /** `from` is the file from which packages are resolved. */
  constructor(
    from: string,
    private readonly options: ImporterOptions = {},
  ) {
    const { cacheFolder, virtualModules, interopDefault = true } = options;
    this.compiler = createJiti(from, { fsCache: cacheFolder ?? false });
    this.jiti = createJiti(from, {
      fsCache: false,
      interopDefault,
      extensions: EXTENSIONS,
      virtualModules: { ...virtualModules, [HOST_LOADER]: { importAsHost } },
      transform: (file) => ({ code: this.compile(file) }),
    });
  }

  import(file: string): Promise<unknown> {
    return this.jiti.import(file);
  }

  /** The file that an import of this absolute path or package would load. */
  resolve(specifier: string): string | undefined {
    if (isBuiltin(specifier)) return undefined;
    const url = this.jiti.esmResolve(specifier, { try: true });
    return url && fileURLToPath(url);
  }

  /** The project's module that an import in this file names by a relative path, `paths` or `baseUrl`, if any. */
  findImport(specifier: string, file: string): string | undefined {
    if (isBuiltin(specifier) || specifier in (this.options.virtualModules ?? {})) return undefined;
    const folder = dirname(file);
    const paths = RELATIVE.test(specifier)
      ? [join(folder, specifier)]
      : this.tsconfigs.nearest(folder).pathsFor(specifier);
    // TypeScript lets "./mail.js" stand for mail.tsx, which jiti does not try.
    return paths
      .filter((path) => !/\.d\.[cm]?ts$/.test(path))
      .flatMap((path) => [path, path.replace(/\.js$/, '.tsx')])
      .map((path) => this.resolve(path))
      .find(Boolean);
  }

  /** An import in a form that jiti resolves. Most relative ones are in one already. */
  private forJiti(specifier: string, file: string): string {
    const found = this.findImport(specifier, file);
    return found === undefined || (RELATIVE.test(specifier) && !found.endsWith('.tsx')) ? specifier : found;
  }

  private compile(file: TransformOptions): string {
    const { filename = '' } = file;
    const tsconfig = this.tsconfigs.nearest(dirname(filename));
    const { source, plugins } = prepareDecorators(file, tsconfig);
    const code = this.compiler.transform({
      ...file,
      // The cache goes by the source, so that must change with the options.
      source: `${source}\n// ${JSON.stringify(tsconfig.options)}`,
      jsx: filename.endsWith('x') && jsxOptions(tsconfig),
      babel: { plugins: [replaceSpecifiers((name) => this.forJiti(name, filename)), ...plugins] },
    });
    if (!file.async || !isForHostLoader(filename, this.tsconfigs)) return code;
    // jiti has no hook for loading, so the compiled module itself asks. This adds no line, to keep stacks right.
    const asking = `await require('${HOST_LOADER}').importAsHost(${JSON.stringify(filename)})`;
    return `'use strict'; { const hosts = ${asking}; if (hosts) return void (module.exports = hosts); } ${code}`;
  }
}
