import type { EventLogEntry, EventType } from '../contract/event-log.js';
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
  session: Session,
  tenantId: string,
  before: number,
  limit: number,
): Promise<EventLogEntry[]> {
  type Row = [
    id: string,
    at: number,
    message: string,
    category: string,
    eventType: EventType,
    job: string | null,
  ];
  const rows = await session.call<Row[]>('read_event_log', tenantId, before, limit);
  return rows.map(([id, at, message, category, eventType, job]) => ({
    id,
    at: new Date(at),
    message,
    category,
    eventType,
    jobId: job ?? undefined,
  }));
}
