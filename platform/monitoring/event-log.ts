import { EVENT_TYPES, type IEventLog } from '../contract/event-log.js';
import type { Database } from '../database/database.js';
import { Batcher } from '../support/batcher.js';
import { badOption, checkInteger, checkOptionNames } from '../support/checks.js';
import { isLabel, parseId, storableText } from '../support/text.js';
import { refuseAbsent } from '../tenants/departures.js';
import { type NewLine, readEventLog, writeEventLog } from './event-log-queries.js';

const MAX_MESSAGE_LENGTH = 16_000;
const MAX_CATEGORY_LENGTH = 100;

/** The arguments of `write`, checked and with their defaults. */
export function checkLine(text: string, options: Parameters<IEventLog['write']>[1] = {}) {
  checkOptionNames(options, ['category', 'eventType']);
  const { category = 'General', eventType = 'Information' } = options;
  if (typeof text !== 'string') throw badOption('message', 'a string', text, 'invalid_data');
  if (!isLabel(category, MAX_CATEGORY_LENGTH)) {
    throw badOption('category', `one line of at most ${MAX_CATEGORY_LENGTH} characters`, category);
  }
  if (!EVENT_TYPES.includes(eventType)) {
    throw badOption('eventType', `one of ${EVENT_TYPES.join(', ')}`, eventType);
  }
  const message = storableText(text, MAX_MESSAGE_LENGTH);
  return { message, category, eventType };
}

/** Every store's event log. Lines written at about the same time share a statement. */
export class EventLogs {
  private readonly batcher: Batcher<NewLine, boolean>;

  constructor(private readonly database: Database) {
    this.batcher = new Batcher((lines) => writeEventLog(database, lines), {
      max: 2_000_000,
      sizeOf: (line) => line.message.length + 200,
    });
  }

  /** One store's log. Lines written through it name the job or, for an in-process run, its type. */
  of(tenantId: string, jobId?: string, type?: number): IEventLog {
    return {
      write: async (text, options) => {
        const known = await this.batcher.add({ tenantId, jobId, type, ...checkLine(text, options) });
        if (!known) await refuseAbsent(this.database, tenantId);
      },

      list: async (options = {}) => {
        checkOptionNames(options, ['limit', 'before']);
        const limit = checkInteger('limit', options.limit ?? 100, 1, 1000);
        const before = options.before === undefined ? Number.MAX_SAFE_INTEGER : parseId(options.before);
        if (before === undefined) throw badOption('before', "an entry's id", options.before);
        return readEventLog(this.database, tenantId, { before, limit });
      },
    };
  }

  /** Resolves when every line so far has been written or refused. */
  flush(): Promise<void> {
    return this.batcher.flush();
  }
}
