// jiti takes every decorator for an experimental one, and cannot apply all of those. Babel is loaded only for a file that
// may have decorators. It is plain JavaScript, so it also works in a guest, which can run no program or addon.
import { createRequire } from 'node:module';
import type * as Babel from '@babel/core';
import type { TransformOptions } from 'jiti';
import { liftParameterDecorators, mendMissingMetadata } from './experimental-decorators.js';
import type { Tsconfig } from './tsconfigs.js';

const require = createRequire(import.meta.url);

/** An `@` that begins a word, on a line that is not a comment. A false match only costs time. */
const MAY_HAVE_DECORATORS = /^(?![ \t]*(\*|\/\/))(.*[\s(,{};])?@[\w$(]/m;

/** Experimental decorators need fields to be compiled, and Babel then needs a class's other new members to be. */
const CLASS_FEATURES = [
  'class-static-block',
  'class-properties',
  'private-methods',
  'private-property-in-object',
];

const plugin = (name: string) =>
  (require(`@babel/plugin-${name}`) as { default: Babel.PluginTarget }).default;

const refuseDecorators: Babel.PluginObj = {
  visitor: {
    Program: (program) =>
      program.traverse({
        Decorator() {
          throw new Error(
            'it has decorators, and its tsconfig.json extends a file that cannot be read, so their kind is unknown. ' +
              'Install that file, add it to "read" if the source is isolated, or set experimentalDecorators in tsconfig.json itself',
          );
        },
      }),
  },
};

/** A decorator gives its field a value, which Babel's TypeScript plugin refuses beside the `!` of `id!: string`. */
const dropDefiniteMarks: Babel.PluginObj = {
  visitor: {
    Program: (program) =>
      program.traverse({
        ClassProperty({ node }) {
          node.definite = false;
        },
      }),
  },
};

function transform(source: string, options: Babel.TransformOptions): string {
  const babel = require('@babel/core') as typeof Babel;
  const noFiles = { babelrc: false, configFile: false, browserslistConfigFile: false };
  return babel.transformSync(source, { ...noFiles, highlightCode: false, retainLines: true, ...options })!
    .code!;
}

/** The source for jiti to compile, and the plugins that it needs for that, so that decorators act as under `tsc`. */
export function prepareDecorators(
  { source, filename = '', ts }: TransformOptions,
  { options, isWhole }: Tsconfig,
): { source: string; plugins: Babel.PluginItem[] } {
  if (!ts || !MAY_HAVE_DECORATORS.test(source)) return { source, plugins: [] };
  const isTSX = filename.endsWith('x');
  if (options.experimentalDecorators) {
    const syntax: NonNullable<Babel.ParserOptions['plugins']> = ['typescript', 'decorators-legacy'];
    return {
      source: transform(source, {
        filename,
        parserOpts: { plugins: isTSX ? [...syntax, 'jsx'] : syntax },
        generatorOpts: { decoratorsBeforeExport: true },
        plugins: [dropDefiniteMarks, liftParameterDecorators],
      }),
      plugins: [mendMissingMetadata, ...CLASS_FEATURES.map((name) => plugin(`transform-${name}`))],
    };
  }
  const plugins = [
    ...(isWhole || options.experimentalDecorators === false ? [] : [refuseDecorators]),
    dropDefiniteMarks,
    [plugin('proposal-decorators'), { version: '2023-11' }],
    [plugin('transform-typescript'), { allowDeclareFields: true, isTSX, jsxPragma: options.jsxFactory }],
  ];
  return { source: transform(source, { filename, plugins }), plugins: [] };
}
