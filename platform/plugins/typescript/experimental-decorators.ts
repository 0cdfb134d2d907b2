// Two Babel plugins that mend how jiti compiles experimental decorators.
import type * as Babel from '@babel/core';

/** jiti loses the decorators of some parameters. This makes each a decorator of its method or class, as `tsc` does. */
export function liftParameterDecorators({ template, types }: typeof Babel): Babel.PluginObj {
  const forParameter = template.expression(
    '((decorate) => (target, key) => void decorate(target, key, INDEX))(DECORATOR)',
  );
  return {
    visitor: {
      ClassMethod({ node: method, parentPath: body }) {
        const owner = method.kind === 'constructor' ? (body.parent as Babel.types.Class) : method;
        for (const [index, parameter] of method.params.entries()) {
          const holders = parameter.type === 'AssignmentPattern' ? [parameter, parameter.left] : [parameter];
          for (const holder of holders as { decorators?: Babel.types.Decorator[] | null }[]) {
            for (const { expression } of holder.decorators?.splice(0) ?? []) {
              const lifted = forParameter({ INDEX: types.numericLiteral(index), DECORATOR: expression });
              (owner.decorators ??= []).push(types.decorator(lifted));
            }
          }
        }
      },
    },
  };
}

/**
 * Where `Reflect.metadata` is missing, jiti puts `(target) => target` in its place. What that returns is taken for the
 * member's descriptor, so the member's other decorators do nothing. This makes it return nothing.
 */
export function mendMissingMetadata({ template }: typeof Babel): Babel.PluginObj {
  return {
    visitor: {
      LogicalExpression(either) {
        const left = either.get('left');
        if (either.node.loc || !left.isOptionalCallExpression()) return;
        if (left.get('callee').matchesPattern('Reflect.metadata'))
          either.node.right = template.expression.ast('() => {}');
      },
    },
  };
}
