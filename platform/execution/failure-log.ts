import type { Logger } from '../contract/logger.js';
import type { StoredError } from '../queue/stored-error.js';

const COUNT_EVERY_MS = 10_000;
/** A cause that has not come up for this long is news again. */
const FORGET_AFTER_MS = 60_000;
/** Errors can differ in ways that no rule foresees. Past this many, those of one job type share a count. */
const MOST_CAUSES = 20;
const OTHER_CAUSES = '';

const WORD_OR_QUOTATION = /"[^"]*"|'[^']*'|[^\s"']+/g;
/** Quotations, addresses and words with a digit differ from job to job under one cause. An HTTP status does not. */
const PARTICULAR = /^(?![45]\d\d\W*$).*["'@\d]/s;

type Level = 'warn' | 'error';

interface Fields {
  error?: StoredError;
  jobType?: string;
  tenantId?: string;
  jobId?: string;
}

interface Tally {
  repeats: number;
  readonly tenants: Set<string>;
  latest: Fields;
  quietMs: number;
}

/** The lines of one level, message and job type. */
interface Subject {
  readonly level: Level;
  readonly message: string;
  readonly causes: Map<string, Tally>;
}

function causeOf(error: StoredError): string {
  return [error, ...(error.causes ?? [])]
    .map(({ name, code, message }) => {
      const general = message.replace(WORD_OR_QUOTATION, (word) => (PARTICULAR.test(word) ? '#' : word));
      return `${name} ${code} ${general}`;
    })
    .join('\n');
}

/**
 * A logger that writes the first failure of each cause in full, and then only how often it has recurred. A supplier
 * that is down fails every job of a backlog, and each job keeps its own error anyway. A failure is a line with a
 * stored error in its field `error`. Other lines pass through.
 */
export class FailureLog implements Logger {
  private readonly subjects = new Map<string, Subject>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly logger: Logger) {}

  debug(fields: object, message: string): void {
    this.logger.debug(fields, message);
  }

  info(fields: object, message: string): void {
    this.logger.info(fields, message);
  }

  warn(fields: object, message: string): void {
    if (this.isNews('warn', fields, message)) this.logger.warn(fields, message);
  }

  error(fields: object, message: string): void {
    if (this.isNews('error', fields, message)) this.logger.error(fields, message);
  }

  /** Writes the counts that are left. */
  flush(): void {
    this.writeCounts();
    this.subjects.clear();
    this.stopTimer();
  }

  private isNews(level: Level, fields: Fields, message: string): boolean {
    if (fields.error === undefined) return true;
    const key = `${level} ${message} ${fields.jobType}`;
    const subject = this.subjects.get(key) ?? { level, message, causes: new Map<string, Tally>() };
    this.subjects.set(key, subject);
    this.timer ??= setInterval(() => this.writeCounts(), COUNT_EVERY_MS).unref();

    const { causes } = subject;
    let cause = causeOf(fields.error);
    if (!causes.has(cause) && causes.size >= MOST_CAUSES) cause = OTHER_CAUSES;
    const isNew = !causes.has(cause);
    if (isNew) causes.set(cause, { repeats: 0, tenants: new Set(), latest: fields, quietMs: 0 });
    if (isNew && cause !== OTHER_CAUSES) return true;

    const tally = causes.get(cause)!;
    tally.repeats += 1;
    tally.latest = fields;
    if (fields.tenantId !== undefined) tally.tenants.add(fields.tenantId);
    return false;
  }

  private writeCounts(): void {
    for (const [key, subject] of this.subjects) {
      for (const [cause, tally] of subject.causes) {
        tally.quietMs = tally.repeats > 0 ? 0 : tally.quietMs + COUNT_EVERY_MS;
        if (tally.repeats > 0) this.writeCount(subject, cause, tally);
        if (tally.quietMs >= FORGET_AFTER_MS) subject.causes.delete(cause);
      }
      if (subject.causes.size === 0) this.subjects.delete(key);
    }
    if (this.subjects.size === 0) this.stopTimer();
  }

  private writeCount({ level, message }: Subject, cause: string, tally: Tally): void {
    const { repeats, tenants } = tally;
    const { jobType, tenantId, jobId, error } = tally.latest;
    const latest = { tenantId, jobId, error: { ...error, stack: undefined } };
    const times = `${repeats} more ${repeats === 1 ? 'time' : 'times'}`;
    const why = cause === OTHER_CAUSES ? 'for other causes' : 'for the same cause';
    this.logger[level]({ jobType, repeats, tenants: tenants.size, latest }, `${message}: ${times}, ${why}`);
    tally.repeats = 0;
    tenants.clear();
  }

  private stopTimer(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
