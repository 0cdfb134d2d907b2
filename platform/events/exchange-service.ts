import { ALERT_EXCHANGE } from '../contract/alerts.js';
import { StoreJobsError } from '../contract/errors.js';
import { DEFAULT_EXCHANGE, EXCHANGE_KINDS, type ExchangeService } from '../contract/events.js';
import type { Session } from '../database/session.js';
import type { Registry } from '../plugins/registry.js';
import { badOption } from '../support/checks.js';
import { isName, NAME_RULE } from '../support/event-names.js';
import { show } from '../support/text.js';
import {
  declareExchanges,
  type Exchange,
  readRouting,
  removeExchange,
  retireSubscriptions,
} from './event-routing.js';

/** The error for wanting a stored exchange to be of another kind. */
export function kindClash(stored: Exchange, wanted: string): StoreJobsError {
  return new StoreJobsError(
    'exchange_conflict',
    `${show(stored.name)} is a ${stored.kind} exchange, but ${wanted}. Use another name, or call ` +
      'exchanges.remove once nothing subscribes to it.',
  );
}

/** The platform's `exchanges`. */
export function createExchangeService(database: Session, registry: Registry): ExchangeService {
  return {
    async list() {
      const { exchanges, subscribers } = await database.call(readRouting, {});
      const all = subscribers.flatMap(({ jobTypeId, name, bindings }) =>
        bindings.map((subscription) => ({ jobTypeId, name, subscription })),
      );
      // Two versions of a plugin have most of their bindings in common.
      const distinct = [...new Map(all.map((binding) => [JSON.stringify(binding), binding])).values()];
      return exchanges.map((exchange) => ({
        ...exchange,
        bindings: distinct.filter(({ subscription }) => subscription.exchange === exchange.name),
      }));
    },

    async declare(name, kind) {
      if (!isName(name)) throw badOption('name', NAME_RULE, name);
      if (!EXCHANGE_KINDS.includes(kind))
        throw badOption('kind', `one of ${EXCHANGE_KINDS.join(', ')}`, kind);
      const stored = await database.call(declareExchanges, { exchanges: [{ name, kind }] });
      if (stored) throw kindClash(stored, `it is being declared as a ${kind} exchange`);
    },

    async remove(name) {
      if (name === DEFAULT_EXCHANGE || name === ALERT_EXCHANGE)
        throw badOption('name', 'an exchange that is not built in', name);
      if (!isName(name)) return false;
      const { removed, subscribers } = await database.call(removeExchange, { name });
      if (subscribers.length === 0) return removed;
      throw new StoreJobsError(
        'exchange_conflict',
        `The exchange ${show(name)} still has subscribers: ${subscribers.join(', ')}. Drop their ` +
          'subscriptions first, or call exchanges.unbind for a plugin that has been removed.',
      );
    },

    async unbind(job) {
      const type = await registry.resolve(job, database);
      if (await database.call(retireSubscriptions, { type: type.no })) return;
      throw new StoreJobsError(
        'job_type_served',
        `A live node still runs "${type.name}". Drop its subscriptions in its code, or remove it from every node.`,
      );
    },
  };
}
