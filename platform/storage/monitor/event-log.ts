import type { EventType } from '../../contract/event-log.js';
import type { Queryable } from '../database.js';

/** A line of a store's event log. */
export interface LogLine {
  id: string;
  at: Date;
  eventType: EventType;
  category: string;
  message: string;
  jobId: string | null;
}

/** Newest first. */
export function listLogLines(
  database: Queryable,
  tenantId: string,
  {
    eventType,
    before,
    limit,
  }: { eventType: EventType | undefined; before: number | undefined; limit: number },
): Promise<LogLine[]> {
  return database.query<LogLine>(
    `SELECT id, at, event_type AS "eventType", category, message, job AS "jobId"
     FROM storejobs.event_log
     WHERE tenant = (SELECT storejobs.tenant_no($1))
       AND ($2::text IS NULL OR event_type = $2) AND ($3::bigint IS NULL OR id < $3)
     ORDER BY id DESC
     LIMIT $4`,
    [tenantId, eventType, before, limit],
  );
}
