import { AsyncResource } from 'node:async_hooks';

/** Where an AsyncResource keeps what it inherited: up to Node 22, and from Node 24. */
const INHERITED = new Set(['kResourceStore', 'context_frame']);

/**
 * A resource in which no AsyncLocalStorage has a value. A host may import this package in the middle of a request,
 * and Node has no call that leaves every storage at once, so what the resource inherited is taken off it.
 */
function emptyResource(): AsyncResource {
  const resource = new AsyncResource('storejobs');
  for (const key of Object.getOwnPropertySymbols(resource)) {
    if (INHERITED.has(key.description ?? '')) Reflect.deleteProperty(resource, key);
  }
  return resource;
}

/** No plugin's code runs in this one, because `enterWith` writes to the resource that it is called in. */
const EMPTY = emptyResource();
const newResource = () => new AsyncResource('storejobs.attempt');

/** Calls `work` where every AsyncLocalStorage is empty. What it enters there reaches neither the caller nor other work. */
export function inCleanContext<Result>(work: () => Result): Result {
  return EMPTY.runInAsyncScope(newResource).runInAsyncScope(work);
}
