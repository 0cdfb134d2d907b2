import type { Dictionary, StringValues } from './dictionary.js';
import type { InTransaction, OnFailure } from './job-options.js';
import type { AnyJobRef } from './job-ref.js';

/** The topic exchange that is used when none is named. It always exists. */
export const DEFAULT_EXCHANGE = 'default';

/** The ways in which an exchange can route, with RabbitMQ's meaning. */
export const EXCHANGE_KINDS = ['direct', 'fanout', 'topic', 'headers'] as const;
export type ExchangeKind = (typeof EXCHANGE_KINDS)[number];

type WantedHeaders = Readonly<Record<string, string | undefined>>;

/** Some of an exchange's events. Naming an exchange declares it, with the kind that the form implies. */
export type EventFilter =
  /** Words between dots, where `*` is one word and `#` is zero or more. */
  | { readonly exchange?: string | undefined; readonly topic: string }
  /** Exactly this routing key. */
  | { readonly exchange: string; readonly direct: string }
  /** Every event on the exchange. The value must be `true`. */
  | { readonly exchange: string; readonly fanout: boolean }
  /** Events that have each of these headers, with these values. */
  | { readonly exchange: string; readonly allHeaders: WantedHeaders }
  /** Events that have at least one of them. */
  | { readonly exchange: string; readonly anyHeaders: WantedHeaders };

/** Which events a job gets, and in what order. */
export type Subscription = EventFilter & {
  /**
   * A field of the events' data. This job type's jobs for one value of it run one at a time, in the order in which the
   * events were committed. An event without the field waits for none.
   */
  readonly orderBy?: string | undefined;
  /** With `hold`, a job that has failed for good holds up those behind it until it is retried or skipped. `continue` by default. */
  readonly onFailure?: OnFailure | (string & {}) | undefined;
};

/** What a job knows of the event that made it. The event's data is the job's data. */
export interface EventEnvelope {
  readonly id: string;
  readonly exchange: string;
  readonly routingKey: string;
  readonly headers: Readonly<Dictionary>;
}

/** An event as it is stored. */
export interface PublishedEvent extends EventEnvelope {
  readonly publishedAt: Date;
  readonly data: Dictionary;
  /** The fields that any of its subscribers calls secret. Mask them wherever the data is shown. */
  readonly secretFields: readonly string[];
  /** The jobs that it made. They are listed even after they have been deleted. */
  readonly jobs: readonly { readonly id: string; readonly jobTypeId: string; readonly name: string }[];
}

/** The options of `events.publish`. */
export interface PublishOptions extends InTransaction {
  /** Rejects with `unknown_exchange` if nobody has declared it. */
  exchange?: string | undefined;
  /** Strings, of at most 8 KB in all. */
  headers?: Dictionary | undefined;
  /** Rejects with `unroutable`, and stores nothing, if no plugin subscribes. A disabled one counts. */
  mandatory?: boolean | undefined;
  /**
   * Publishing the same event again under this key, in this store, stores nothing and gives the same ids.
   * A different event rejects with `idempotency_conflict`.
   */
  idempotencyKey?: string | undefined;
}

/** Publishes and reads one store's events. */
export interface EventService {
  /**
   * Makes one job for each subscribing job type, all or none. Resolves to their ids once they are committed.
   * The job of a plugin that the store has disabled is held.
   */
  publish<Data extends StringValues<Data> = Dictionary>(
    routingKey: string,
    data?: Data,
    options?: PublishOptions,
  ): Promise<string[]>;

  /** `undefined` if this store has no such event. */
  get(id: string): Promise<PublishedEvent | undefined>;

  /** Newest first. `before` is an event's id. `limit` is 50 by default, and at most 200. */
  list(options?: { before?: string | undefined; limit?: number | undefined }): Promise<PublishedEvent[]>;
}

/** An exchange, with the subscriptions that are in force on it. */
export interface ExchangeInfo {
  readonly name: string;
  readonly kind: ExchangeKind;
  readonly bindings: readonly {
    readonly jobTypeId: string;
    readonly name: string;
    readonly subscription: Subscription;
  }[];
}

/** The exchanges, which all stores share. */
export interface ExchangeService {
  list(): Promise<ExchangeInfo[]>;

  /** Lets events be published before anything subscribes. Rejects with `exchange_conflict` for another kind. */
  declare(name: string, kind: ExchangeKind): Promise<void>;

  /** False if there is no such exchange. Rejects with `exchange_conflict` while a job subscribes to it. */
  remove(name: string): Promise<boolean>;

  /** Ends the subscriptions of a plugin that has been removed. Rejects with `job_type_served` if it has not. */
  unbind(job: AnyJobRef): Promise<void>;
}
