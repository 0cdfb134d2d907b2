import type { NodePath, PluginObj } from '@babel/core';

function isSpecifier({ key, parentPath }: NodePath): boolean {
  if (key === 'source' || parentPath!.isTSExternalModuleReference()) return true;
  if (key !== 0 || !parentPath!.isCallExpression()) return false;
  const { callee } = parentPath.node;
  return callee.type === 'Import' || (callee.type === 'Identifier' && callee.name === 'require');
}

/** A Babel plugin that replaces what a file imports. It runs before jiti turns the imports into calls. */
export function replaceSpecifiers(replace: (specifier: string) => string): PluginObj {
  return {
    visitor: {
      Program: (program) =>
        program.traverse({
          StringLiteral(literal) {
            if (isSpecifier(literal)) literal.node.value = replace(literal.node.value);
          },
        }),
    },
  };
}
