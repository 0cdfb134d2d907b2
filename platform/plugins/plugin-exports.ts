/** The classes and objects among a module's exports that look like plugins. Nothing is constructed. */
export function pluginsExportedBy(module: object): object[] {
  const main = (module as { default?: unknown }).default;
  // A CommonJS module's exports all arrive as its default export.
  const grouped = isObject(main) && !isPluginObject(main) ? Object.values(main) : [];
  const exported: unknown[] = [main, ...Object.values(module), ...grouped].flat();
  return [...new Set(exported)].filter((value) => isPluginObject(value) || isPluginClass(value));
}

/** Whether this is an object with the members that mark a job, a hosted service or a plain plugin. */
export function isPluginObject(value: unknown): value is object {
  if (!isObject(value) || isModule(value)) return false;
  return looksLikePlugin((member) => Reflect.get(value, member) !== undefined);
}

function isPluginClass(value: unknown): value is Function {
  if (typeof value !== 'function' || !isObject(value.prototype)) return false;
  // A class that takes arguments and has a jobTypeId but no execute is an error or a record, not a job.
  if (value.length > 0 && !declares(value, 'execute') && declares(value, 'jobTypeId')) return false;
  return looksLikePlugin((member) => declares(value, member));
}

function looksLikePlugin(has: (member: string) => boolean): boolean {
  const isJob = has('execute') || has('jobTypeId');
  const isHostedService =
    has('name') && (has('description') ? has('start') || has('stop') : has('start') && has('stop'));
  const isPlain = has('name') && has('description') && has('initialize');
  return isJob || isHostedService || isPlain;
}

/**
 * Whether a class gives its instances this member. Fields are not on the prototype, and constructing an
 * unrelated class may have effects, so they are looked for in the source, in the forms that compilers emit.
 */
function declares(constructor: Function, member: string): boolean {
  if (member in constructor.prototype) return true;
  const field = new RegExp(
    String.raw`([;{}\n]\s*|\bthis\.)${member}\s*=(?![=>])|\(this,\s*["']${member}["']`,
  );
  for (
    let type = constructor;
    typeof type === 'function' && type.prototype;
    type = Object.getPrototypeOf(type)
  ) {
    if (field.test(Function.prototype.toString.call(type))) return true;
  }
  return false;
}

/** Whether an object is a module's namespace, which may export a `jobTypeId` without being a job. */
function isModule(value: object): boolean {
  return Reflect.get(value, Symbol.toStringTag) === 'Module' || Object.hasOwn(value, '__esModule');
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
