/**
 * Makes `instanceof` accept an instance of the same class from another copy of the package. Node gives a
 * JavaScript plugin the copy that is installed nearest to it, which need not be the host's.
 */
export function shareAcrossCopies(type: Function, name: string): void {
  const mark = Symbol.for(`storejobs.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: Function, candidate: unknown): boolean {
      // A plugin's subclass inherits this method, and must not accept every instance of its base.
      if (this !== type) return Function.prototype[Symbol.hasInstance].call(this, candidate);
      return mark in Object(candidate);
    },
  });
}
