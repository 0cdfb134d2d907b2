import type { ExchangeKind, Subscription } from '../contract/events.js';
import { numbers, type Session } from '../database/session.js';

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
export function readRouting(session: Session): Promise<Routing> {
  return session.call('read_routing');
}

/** Returns the stored exchange if it has another kind. */
export function declareExchange(session: Session, exchange: Exchange): Promise<Exchange | null> {
  return session.call('declare_exchanges', JSON.stringify([exchange]));
}

/** `subscribers` names the jobs that kept it from being removed. */
export function removeExchange(session: Session, name: string) {
  return session.call<{ removed: boolean; subscribers: string[] }>('remove_exchange', name);
}

/** Only a job server has a lease. If an exchange is stored with another kind, it is returned and nothing changes. */
export function storeSubscriptions(
  session: Session,
  exchanges: readonly Exchange[],
  versions: readonly SubscriberVersion[],
  leaseMs: number | null,
): Promise<Exchange | null> {
  return session.call('store_subscriptions', JSON.stringify(exchanges), JSON.stringify(versions), leaseMs);
}

/** True if a version is to be revived or retired, which takes {@link storeSubscriptions}. */
export function renewSubscriptions(
  session: Session,
  versions: readonly SubscriberVersion[],
  leaseMs: number,
): Promise<boolean> {
  const types = numbers(versions.map(({ type }) => type));
  const digests = versions.map(({ digest }) => digest);
  return session.call('renew_subscriptions', types, digests, leaseMs);
}

/** False, and no change, if a live node runs the type. */
export function retireSubscriptions(session: Session, type: number): Promise<boolean> {
  return session.call('retire_subscriptions', type);
}
