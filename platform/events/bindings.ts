import { DEFAULT_EXCHANGE, type ExchangeKind, type Subscription } from '../contract/events.js';
import type { Binding } from './event-routing.js';

function sorted<Value>(record: Readonly<Record<string, Value>>): Record<string, Value> {
  const given = Object.entries(record).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Checked subscriptions in one spelling and order, so that the same ones always give the same JSON. */
export function toBindings(subscriptions: readonly Subscription[]): Binding[] {
  const texts = subscriptions.map((subscription) =>
    JSON.stringify({ ...subscription, exchange: subscription.exchange ?? DEFAULT_EXCHANGE }, (_, value) =>
      typeof value === 'object' ? sorted(value) : value,
    ),
  );
  return [...new Set(texts)].sort().map((text) => JSON.parse(text) as Binding);
}

/** The kind of exchange that a binding's form implies. */
export function kindOf(binding: Binding): ExchangeKind {
  if ('topic' in binding) return 'topic';
  if ('direct' in binding) return 'direct';
  return 'fanout' in binding ? 'fanout' : 'headers';
}
