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
     FROM storejobs.latest_log_lines($1, $2, $3, $4)`,
    [tenantId, eventType, before, limit],
  );
}
