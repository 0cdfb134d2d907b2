import type { EventLogEntry, EventType } from '../contract/event-log.js';
import type { Queryable } from './database.js';
import type { Session } from './session.js';

/** A checked line for a store's event log. */
export interface NewLine {
  tenantId: string;
  jobId: string | undefined;
  eventType: EventType;
  category: string;
  message: string;
}

/** Says for each line whether its store exists. */
export function writeEventLog(session: Session, lines: readonly NewLine[]): Promise<boolean[]> {
  return session.call(
    'write_event_log',
    lines.map((line) => line.tenantId),
    lines.map((line) => line.jobId),
    lines.map((line) => line.eventType),
    lines.map((line) => line.category),
    lines.map((line) => line.message),
  );
}

/** Newest first. */
export async function readEventLog(
  database: Queryable,
  tenantId: string,
  before: number,
  limit: number,
): Promise<EventLogEntry[]> {
  const rows = await database.query<EventLogEntry>(
    `SELECT id, at, message, category, event_type AS "eventType", job AS "jobId"
     FROM storejobs.event_log
     WHERE tenant = storejobs.tenant_no($1) AND id < $2
     ORDER BY id DESC
     LIMIT $3`,
    [tenantId, before, limit],
  );
  return rows.map((row) => ({ ...row, jobId: row.jobId ?? undefined }));
}
