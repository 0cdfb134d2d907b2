import type { Idempotency, KeyedRequest } from '../actions/idempotency.js';
import type { StoreActions } from '../actions/index.js';
import type { Turns } from '../actions/turns.js';
import type { Schema } from './json-schema.js';
import type { ProblemCode } from './problem.js';

/** One request, authenticated and checked. */
export interface Call<Input = unknown> {
  store: StoreActions;
  /** Runs actions in the transaction that stores the request's idempotency key and answer. */
  change: (work: (store: StoreActions) => Promise<object>) => Promise<object>;
  idempotency: Idempotency;
  /** A store's searches take turns. */
  searches: Turns;
  /** The `{id}` in the path, if it has one. */
  id: string;
  /** The body or, for GET, the query. Fields that were null are left out. */
  input: Input;
  /** Set if the request has an idempotency key. */
  keyed: KeyedRequest | undefined;
}

/** One thing that the API does. Its route, its checks and its part of the OpenAPI document all come from this. */
export interface Operation {
  name: string;
  method: 'GET' | 'POST' | 'PUT';
  /** In OpenAPI's form, such as `/jobs/{id}`. */
  path: string;
  summary: string;
  description?: string;
  query?: Record<string, Schema>;
  /** A body with no required field may be left out. */
  body?: Schema;
  status: 200 | 201;
  answer: Schema;
  /** Its own errors, beside those that any request can meet. */
  problems: readonly ProblemCode[];
  /** Where the thing that it has made can be read. */
  location?(answer: object): string;
  /** Anything but a GET must write through `change` or `idempotency`, or it would ignore an idempotency key. */
  handle(call: Call): Promise<object>;
}
