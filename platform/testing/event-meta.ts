import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { Subscription } from '../contract/events.js';
import { kindOf, toBindings } from '../events/bindings.js';
import { EventChecker } from '../events/publisher.js';
import { type Address, Router } from '../events/router.js';
import type { LoadedType } from '../plugins/registry.js';
import type { DataChecker } from '../queue/data-checker.js';
import type { JobMeta } from '../queue/job-meta.js';
import { show } from '../support/text.js';

/** An event, as it would be published. */
export interface TestEvent {
  routingKey: string;
  exchange?: string;
  headers?: Dictionary;
}

/** Whether the platform would route an event to a job with these subscriptions. */
export function isSubscribed(subscriptions: readonly Subscription[], event: Address): boolean {
  const bindings = toBindings(subscriptions);
  const router = new Router({
    version: 1,
    exchanges: bindings.map((binding) => ({ name: binding.exchange, kind: kindOf(binding) })),
    subscribers: [{ type: 1, bindings, secretFields: [] }],
  });
  return Boolean(router.route(event)?.types.length);
}

/** What a job made by this event would carry. Throws `unroutable` if the job would not get it. */
export function eventMeta(
  type: LoadedType,
  { routingKey: key, ...options }: TestEvent,
  checker: DataChecker,
): JobMeta {
  const event = new EventChecker(checker).check('', key, {}, options);
  const { exchange, routingKey } = event;
  if (isSubscribed(type.plugin.subscriptions ?? [], event))
    return { event: 1, exchange, routingKey, headers: event.json.headers };
  throw new StoreJobsError(
    'unroutable',
    `"${type.name}" would not get the event ${show(routingKey)} on the exchange ${show(exchange)}. ` +
      'Correct the event, or the job\'s "subscriptions".',
  );
}
