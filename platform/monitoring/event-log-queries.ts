import type { EventLogEntry, EventType } from '../contract/event-log.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';

/** A checked line for a store's event log. */
export interface NewLine extends Omit<EventLogEntry, 'id' | 'at'> {
  tenantId: string;
  /** The number of the type, if a run without a job writes it. */
  type: number | undefined;
}

const writeLines = defineRoutine('write_event_log', {
  tenants: 'text[]',
  jobs: 'bigint[] of texts',
  types: 'int[]',
  eventTypes: 'text[]',
  categories: 'text[]',
  messages: 'text[]',
}).returning<boolean[]>();

/** Writes lines to their stores' event logs, and says for each whether its store exists. */
export function writeEventLog(session: Session, lines: readonly NewLine[]): Promise<boolean[]> {
  return session.call(writeLines, {
    tenants: lines.map((line) => line.tenantId),
    jobs: lines.map((line) => line.jobId),
    types: lines.map((line) => line.type),
    eventTypes: lines.map((line) => line.eventType),
    categories: lines.map((line) => line.category),
    messages: lines.map((line) => line.message),
  });
}

/** Which lines to read. */
interface LogQuery {
  eventType?: EventType | undefined;
  before: number | undefined;
  limit: number;
  /** The numbers of the types whose lines to leave out. */
  hidden?: readonly number[];
}

/** A page of a store's event log, newest first. */
export async function readEventLog(
  database: Queryable,
  tenantId: string,
  { eventType, before, limit, hidden = [] }: LogQuery,
): Promise<EventLogEntry[]> {
  const rows = await database.query<EventLogEntry>(
    `SELECT id, at, message, category, event_type AS "eventType", job AS "jobId"
     FROM ${routine('latest_log_lines')}($1, $2, $3, $4, $5)`,
    [tenantId, eventType, before, limit, hidden],
  );
  return rows.map((row) => ({ ...row, jobId: row.jobId ?? undefined }));
}
