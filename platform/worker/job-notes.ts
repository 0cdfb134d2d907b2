import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { checkProgress } from '../execution/storable.js';
import { Batcher } from '../support/batcher.js';
import { badOption } from '../support/checks.js';
import { storableText } from '../support/text.js';
import type { HeldJob } from './held-job.js';
import { type JobNote, writeJobNotes } from './long-jobs.js';

const MAX_TEXT_LENGTH = 2000;
const MOST_LINES_PER_ATTEMPT = 10_000;

interface Notes {
  lines: number;
  /** The latest progress, while its write has yet to leave. */
  unsent?: { done: number; total: number; message: string | undefined } | undefined;
}

/** Stores jobs' progress and log lines behind their backs. They only inform, so a failed write fails no job. */
export class JobNotes {
  private readonly notes = new WeakMap<HeldJob, Notes>();
  private readonly batcher: Batcher<{ size: number; read: () => JobNote }, void>;

  constructor(database: Session, logger: Logger) {
    this.batcher = new Batcher(
      async (items): Promise<void[]> => {
        const notes = items.map(({ read }) => read());
        await writeJobNotes(database, notes).catch((err: unknown) => {
          logger.warn({ err }, "Some jobs' progress or log lines could not be stored");
        });
        return [];
      },
      { max: 2_000_000, sizeOf: ({ size }) => size + 200 },
    );
  }

  /** Reports that come faster than they can be written replace each other. */
  progress(job: HeldJob, done: number, total: number, message: string | undefined): void {
    const notes = this.notesOf(job);
    const isQueued = notes.unsent !== undefined;
    notes.unsent = checkProgress(done, total, message);
    if (isQueued) return;

    const read = () => {
      const latest = notes.unsent!;
      notes.unsent = undefined;
      latest.message &&= storableText(latest.message, MAX_TEXT_LENGTH);
      return { attempt: job, progress: JSON.stringify(latest) };
    };
    job.notesWritten = this.batcher.add({ size: 0, read });
  }

  log(job: HeldJob, text: string): void {
    if (typeof text !== 'string') throw badOption('message', 'a string', text);
    const count = (this.notesOf(job).lines += 1);
    if (count > MOST_LINES_PER_ATTEMPT + 1) return;
    const message =
      count > MOST_LINES_PER_ATTEMPT
        ? `This attempt has logged ${MOST_LINES_PER_ATTEMPT} lines. No more are kept.`
        : storableText(text, MAX_TEXT_LENGTH);
    job.notesWritten = this.batcher.add({ size: message.length, read: () => ({ attempt: job, message }) });
  }

  private notesOf(job: HeldJob): Notes {
    let notes = this.notes.get(job);
    if (notes === undefined) this.notes.set(job, (notes = { lines: 0 }));
    return notes;
  }
}
