import type { EventService } from '../contract/events.js';
import type { Session } from '../database/session.js';
import { badOption, checkInteger, checkOptionNames } from '../support/checks.js';
import { parseId } from '../support/text.js';
import { listEvents, toEvent } from './events.js';
import type { Publisher } from './publisher.js';

/** The longest page of `events.list`. It is short because events come with their data, which may be large. */
const MOST_LISTED = 200;

/** One store's `events`. `get` and `list` leave out the `hidden` types. */
export function createEventService(
  database: Session,
  publisher: Publisher,
  tenantId: string,
  hidden: readonly number[] = [],
): EventService {
  return {
    publish: (routingKey, data: unknown = {}, options = {}) =>
      publisher.publish(tenantId, routingKey, data, options),

    async get(text) {
      const id = parseId(text);
      if (id === undefined) return undefined;
      const [row] = await database.call(listEvents, { tenantId, from: id, before: id + 1, limit: 1, hidden });
      return row && toEvent(row);
    },

    async list(options = {}) {
      checkOptionNames(options, ['before', 'limit']);
      const limit = checkInteger('limit', options.limit ?? 50, 1, MOST_LISTED);
      const before = options.before === undefined ? Number.MAX_SAFE_INTEGER : parseId(options.before);
      if (before === undefined) throw badOption('before', "an event's id", options.before);
      return (await database.call(listEvents, { tenantId, from: 0, before, limit, hidden })).map(toEvent);
    },
  };
}
