import type { EventEnvelope, ExchangeKind } from '../contract/events.js';
import type { Binding, Exchange, Subscriber } from './event-routing.js';
import { HeaderTree } from './header-tree.js';
import { TopicTree } from './topic-tree.js';

/** The parts of an event that decide where it goes. */
export type Address = Omit<EventEnvelope, 'id'>;

/** Where an event goes. */
export interface Route {
  /** Each subscribing type once. */
  readonly types: readonly number[];
  readonly secretFields: readonly string[];
  /** For the types that want it in order, the first of their matching bindings that says so. */
  readonly ordered: ReadonlyMap<number, Binding> | undefined;
}

/** A binding, and whose it is. */
type Target = Subscriber & { readonly binding: Binding };

/** One exchange's bindings. All have the form that goes with its kind. */
class Bindings {
  private readonly byKey = new Map<string, Target[]>();
  private readonly byTopic = new TopicTree<Target>();
  private readonly byHeaders = new HeaderTree<Target>();
  private readonly always: Target[] = [];

  constructor(private readonly kind: ExchangeKind) {}

  add(subscriber: Target): void {
    const { binding } = subscriber;
    if ('topic' in binding) {
      this.byTopic.add(binding.topic, subscriber);
    } else if ('direct' in binding) {
      if (!this.byKey.has(binding.direct)) this.byKey.set(binding.direct, []);
      this.byKey.get(binding.direct)!.push(subscriber);
    } else if ('allHeaders' in binding) {
      this.byHeaders.add(Object.entries(binding.allHeaders), subscriber);
    } else if ('anyHeaders' in binding) {
      for (const header of Object.entries(binding.anyHeaders)) this.byHeaders.add([header], subscriber);
    } else {
      this.always.push(subscriber);
    }
  }

  match({ routingKey, headers }: Address): readonly Target[] {
    switch (this.kind) {
      case 'topic':
        return this.byTopic.match(routingKey);
      case 'direct':
        return this.byKey.get(routingKey) ?? [];
      case 'headers':
        return this.byHeaders.match(Object.entries(headers));
      case 'fanout':
        return this.always;
    }
  }
}

/** One version of the routing, indexed so that bindings which do not match cost nothing. */
export class Router {
  readonly version: number;
  private readonly exchanges: ReadonlyMap<string, Bindings>;

  constructor(routing: { version: number; exchanges: Exchange[]; subscribers: Subscriber[] }) {
    this.version = routing.version;
    this.exchanges = new Map(routing.exchanges.map(({ name, kind }) => [name, new Bindings(kind)]));
    for (const subscriber of routing.subscribers) {
      for (const binding of subscriber.bindings)
        this.exchanges.get(binding.exchange)!.add({ ...subscriber, binding });
    }
  }

  /** Finds the job types that subscribe to an event. `undefined` if its exchange is unknown. */
  route(address: Address): Route | undefined {
    const matched = this.exchanges.get(address.exchange)?.match(address);
    if (matched === undefined) return undefined;
    const types = new Set<number>();
    const secretFields = new Set<string>();
    let ordered: Map<number, Binding> | undefined;
    for (const subscriber of matched) {
      const { type, binding } = subscriber;
      types.add(type);
      if (binding.orderBy !== undefined && !ordered?.has(type)) (ordered ??= new Map()).set(type, binding);
      for (const field of subscriber.secretFields) secretFields.add(field);
    }
    return { types: [...types].sort((a, b) => a - b), secretFields: [...secretFields], ordered };
  }
}
