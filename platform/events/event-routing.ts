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

/** The routing as it is now. */
export const readRouting = defineRoutine('read_routing', {}).returning<Routing>();

/** Returns the stored exchange if it has another kind. */
export const declareExchanges = defineRoutine('declare_exchanges', {
  exchanges: 'json',
}).returning<Exchange | null>();

/** `subscribers` names the jobs that kept it from being removed. */
export const removeExchange = defineRoutine('remove_exchange', { name: 'text' }).returning<{
  removed: boolean;
  subscribers: string[];
}>();

/** Only a job server has a lease. If an exchange is stored with another kind, it is returned and nothing changes. */
export const storeSubscriptions = defineRoutine('store_subscriptions', {
  exchanges: 'json',
  versions: 'json',
  leaseMs: 'float8?',
}).returning<Exchange | null>();

/** True if a version is to be revived or retired, which takes {@link storeSubscriptions}. */
export const renewSubscriptions = defineRoutine('renew_subscriptions', {
  types: 'int[]',
  digests: 'text[]',
  leaseMs: 'float8',
}).returning<boolean>();

/** False, and no change, if a live node runs the type. */
export const retireSubscriptions = defineRoutine('retire_subscriptions', {
  type: 'int',
}).returning<boolean>();
