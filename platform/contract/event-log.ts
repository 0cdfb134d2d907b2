/** How serious a line in the event log is. */
export const EVENT_TYPES = ['Information', 'Warning', 'Error'] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** One line of a store's event log. */
export interface EventLogEntry {
  readonly id: string;
  readonly at: Date;
  readonly message: string;
  readonly category: string;
  readonly eventType: EventType;
  /** The job that wrote the line, if one did. */
  readonly jobId: string | undefined;
}

/** A store's event log: lines that its admins can read. */
export interface IEventLog {
  /** Resolves once the line is committed. The defaults are `General` and `Information`. */
  write(message: string, options?: { category?: string; eventType?: EventType }): Promise<void>;
  /** Newest first. For the next page, pass the last entry's id as `before`. */
  list(options?: { limit?: number; before?: string }): Promise<EventLogEntry[]>;
}
