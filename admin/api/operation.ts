import type { Static, TObject, TSchema } from 'typebox';
import type { Turns } from '../../platform/support/turns.js';
import type { StoredFile } from '../actions/files.js';
import type { Idempotency, KeyedRequest } from '../actions/idempotency.js';
import type { StoreActions } from '../actions/index.js';
import type { TokenHolder } from '../actions/tokens.js';
import type { ProblemCode } from './problem.js';

/** One request, authenticated and checked. */
export interface Call<Input = unknown> {
  token: TokenHolder;
  store: StoreActions;
  /** Runs actions in the transaction that stores the request's idempotency key and answer. */
  change: <Answer extends object>(work: (store: StoreActions) => Promise<Answer>) => Promise<Answer>;
  idempotency: Idempotency;
  /** A store's searches take turns. */
  searches: Turns;
  /** The `{id}` in the path, if it has one. */
  id: string;
  /** The `{name}` in the path, if it has one. */
  name: string;
  /** The files of a multipart body, by name. */
  files: Record<string, StoredFile> | undefined;
  /** The body or, for GET, the query. Fields that were null are left out. */
  input: Input;
  /** Set if the request has an idempotency key. */
  keyed: KeyedRequest | undefined;
}

/** One thing that the API does. Its route, its checks and its part of the OpenAPI document all come from this. */
export interface Operation<Input extends TSchema = TSchema, Answer extends TSchema = TSchema> {
  name: string;
  method: 'GET' | 'POST' | 'PUT';
  /** In OpenAPI's form, such as `/jobs/{id}`. */
  path: string;
  summary: string;
  description?: string;
  query?: Input & Pick<TObject, 'properties'>;
  /** A body with no required field may be left out. */
  body?: Input;
  /** Set if the body may be multipart, with files. It throws to refuse a request before they are stored. */
  beforeFiles?(store: StoreActions, input: Static<Input>): Promise<void>;
  /** Of a success. 200 by default. */
  status?: 200 | 201;
  answer: Answer;
  /** Set if the answer is a file, and not JSON. */
  isDownload?: true;
  /** Its own errors, beside those that any request can meet. */
  problems?: readonly ProblemCode[];
  /** Where the thing that it has made can be read. */
  location?(answer: Static<Answer>): string;
  /** Anything but a GET must write through `change` or `idempotency`, or it would ignore an idempotency key. */
  handle(call: Call<Static<Input>>): Promise<NoInfer<Static<Answer>> & object>;
}

/** Gives an operation's handler the types of its schemas. */
export function defineOperation<Input extends TSchema, Answer extends TSchema>(
  operation: Operation<Input, Answer>,
): Operation {
  return operation;
}
