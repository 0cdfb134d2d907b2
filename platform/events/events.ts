import type { PublishedEvent } from '../contract/events.js';
import { defineRoutine, numberArray } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import { envelopeOf, type JobMeta } from '../queue/job-meta.js';
import { dataApart, dataInRow, decodeData } from '../queue/large-data.js';
import type { Routing } from './event-routing.js';

/** A checked and routed event. */
export interface NewEvent {
  tenantId: string;
  /** As `encodeData` gives it. */
  data: string;
  /** The `meta` of the event's jobs, without the event's id, which the database adds. */
  meta: JobMeta;
  /** The types that subscribe to it. Each gets a job, even one that the store has disabled. */
  types: readonly number[];
  mandatory: boolean;
  idempotencyKey: string | undefined;
}

/** What became of one event. */
export type EventOutcome =
  | { kind: 'stored'; jobIds: string[] }
  | { kind: 'repeated'; earlier: PublishedEvent }
  /** The idempotency key was taken, but the event that took it has just been deleted. Try again. */
  | { kind: 'again' }
  | { kind: 'unroutable' }
  | { kind: 'unknown-tenant' };

interface EventRow {
  publishedAt: number;
  data: string;
  meta: JobMeta;
  secretFields: string[];
  jobs: PublishedEvent['jobs'];
}

interface Added {
  calls: [tenant: number | null, id: number, jobs: number[], types: number[]][];
  stored: number[];
  earlier: (EventRow | null)[] | null;
  hints: Hint[];
}

/** A stored event as callers see it. Its secret fields are those at publishing, and its subscribers' today. */
export function toEvent({ publishedAt, data, meta, secretFields, jobs }: EventRow): PublishedEvent {
  return {
    ...envelopeOf(meta)!,
    publishedAt: new Date(publishedAt),
    data: decodeData(data),
    secretFields: [...new Set([...(meta.secretFields ?? []), ...secretFields])],
    jobs,
  };
}

const storeEvents = defineRoutine('add_events', {
  version: 'bigint',
  tenants: 'text[]',
  types: 'text of lines',
  data: 'text of lines',
  large: 'text[] in binary?',
  metas: 'text of JSON lines',
  mandatory: 'boolean[]?',
  keys: 'text[]?',
  inTransaction: 'boolean',
  dataVersions: 'text',
}).returning<Added | { routing: Routing }>();

/**
 * Stores events and their jobs in one statement. If the routing is newer than `version`, it stores nothing and returns
 * that routing. Unless `inTransaction`, it fails with a lock timeout when a caller's open transaction holds one of the
 * idempotency keys.
 */
export async function addEvents(
  session: Session,
  events: readonly NewEvent[],
  { version, inTransaction, dataVersions }: { version: number; inTransaction: boolean; dataVersions: string },
): Promise<EventOutcome[] | Routing> {
  const hasKeys = events.some((event) => event.idempotencyKey !== undefined);
  const answer = await session.call(storeEvents, {
    version,
    dataVersions,
    tenants: events.map((event) => event.tenantId),
    types: events.map((event) => numberArray(event.types)),
    data: events.map((event) => dataInRow(event.data)),
    large: dataApart([events.map((event) => event.data)]),
    metas: events.map((event) => event.meta),
    mandatory: events.some((event) => event.mandatory) ? events.map((event) => event.mandatory) : null,
    keys: hasKeys ? events.map((event) => event.idempotencyKey) : null,
    inTransaction,
  });
  if ('routing' in answer) return answer.routing;

  const stored = new Set(answer.stored);
  const { hints } = answer;
  const outcomes = answer.calls.map(([tenant, id, jobs, types], index): EventOutcome => {
    if (tenant === null) return { kind: 'unknown-tenant' };
    if (stored.has(id)) {
      const { orders } = events[index]!.meta;
      jobs.forEach(
        (job, place) => orders?.[types[place]!] ?? hints.push(['ready', tenant, types[place]!, 0, job]),
      );
      return { kind: 'stored', jobIds: jobs.map(String) };
    }
    const earlier = answer.earlier?.[index];
    if (earlier) return { kind: 'repeated', earlier: toEvent(earlier) };
    return { kind: events[index]!.mandatory && jobs.length === 0 ? 'unroutable' : 'again' };
  });
  session.announce(hints);
  return outcomes;
}

/** A store's events with ids from `from` and below `before`, newest first, as if the `hidden` types were not there. */
export const listEvents = defineRoutine('list_events', {
  tenantId: 'tenant',
  from: 'bigint',
  before: 'bigint',
  limit: 'int',
  hidden: 'int[]',
}).returning<EventRow[]>();
