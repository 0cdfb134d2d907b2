import type { ExchangeKind, Subscription } from '../contract/events.js';
import { defineRoutine } from '../database/define-routine.js';

/** An exchange as it is stored. */
export interface Exchange {
  name: string;
  kind: ExchangeKind;
}

/** A checked subscription, which always names its exchange. */
export type Binding = Subscription & { readonly exchange: string };

/** One version of a job type's subscriptions. */
export interface Subscriber {
  type: number;
  bindings: readonly Binding[];
  secretFields: readonly string[];
}

/** A {@link Subscriber} with what tells it from the type's other versions. */
export interface SubscriberVersion extends Subscriber {
  digest: string;
}

/** Every exchange and every subscription in force. A type appears once for each of its versions. */
export interface Routing {
  version: number;
  exchanges: Exchange[];
  subscribers: (Subscriber & { jobTypeId: string; name: string })[];
}

export const readRouting = defineRoutine('read_routing', {}).returning<Routing>();

/** Adds the exchanges that are new. If one is stored with another kind, it adds none and returns that one. */
export const declareExchanges = defineRoutine('declare_exchanges', {
  exchanges: 'json',
}).returning<Exchange | null>();

/** Removes an exchange, unless it has `subscribers`, which are the names of job types. */
export const removeExchange = defineRoutine('remove_exchange', { name: 'text' }).returning<{
  removed: boolean;
  subscribers: string[];
}>();

/** Stores a process's subscriptions, with a lease if it is a job server. Returns an exchange of the wrong kind. */
export const storeSubscriptions = defineRoutine('store_subscriptions', {
  exchanges: 'json',
  versions: 'json',
  leaseMs: 'float8?',
}).returning<Exchange | null>();

/** Extends a job server's leases. True if {@link storeSubscriptions} must also bring back or retire a version. */
export const renewSubscriptions = defineRoutine('renew_subscriptions', {
  types: 'int[]',
  digests: 'text[]',
  leaseMs: 'float8',
}).returning<boolean>();

/** Ends a type's subscriptions. False, and no change, if a live node runs the type. */
export const retireSubscriptions = defineRoutine('retire_subscriptions', {
  type: 'int',
}).returning<boolean>();
