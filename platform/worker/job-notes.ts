import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { checkProgress, MOST_LINES_PER_ATTEMPT } from '../execution/storable.js';
import { Batcher } from '../support/batcher.js';
import { badOption } from '../support/checks.js';
import { storableText } from '../support/text.js';
import type { HeldJob } from './held-job.js';
import { type JobNote, writeJobNotes } from './long-jobs.js';

const MAX_TEXT_LENGTH = 2000;

/** Sizes are in characters. This is what a note takes beside its text. */
const NOTE_SIZE = 200;
const WRITE_SIZE = 500_000;
/** How much may wait to be written, over all jobs. It is room for all that one attempt may log. */
const SHARED_BUFFER = MOST_LINES_PER_ATTEMPT * (MAX_TEXT_LENGTH + NOTE_SIZE);
/** This much more is divided among the slots, so that a job which logs little loses nothing to one that floods. */
const DIVIDED_BUFFER = 2_000_000;

interface Notes {
  lines: number;
  /** The size of its lines that have yet to be written. */
  buffered: number;
  /** The lines that it has had dropped in a row, while the write that says so has yet to leave. */
  gap?: { lines: number } | undefined;
  /** How many lines were in writes that failed, and have not been owned up to. */
  lost: number;
  /** The latest progress, while its write has yet to leave. */
  unsent?: { done: number; total: number; message: string | undefined } | undefined;
}

/** A note that waits to be written. */
interface Item {
  readonly notes: Notes;
  /** What it takes of the buffer. */
  readonly size: number;
  read(): JobNote;
}

const linesText = (count: number) => (count === 1 ? '1 line' : `${count} lines`);

/** Stores jobs' progress and log lines behind their backs. They only inform, so a failed write fails no job. */
export class JobNotes {
  private readonly notes = new WeakMap<HeldJob, Notes>();
  private readonly batcher = new Batcher<Item, void>((items) => this.write(items), {
    max: WRITE_SIZE,
    sizeOf: ({ size }) => size || NOTE_SIZE,
  });
  private buffered = 0;
  private isFailing = false;

  constructor(
    private readonly database: Session,
    private readonly settings: { readonly logger: Logger; readonly concurrency: number },
  ) {}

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
    job.notesWritten = this.batcher.add({ notes, size: 0, read });
  }

  log(job: HeldJob, text: string): void {
    if (typeof text !== 'string') throw badOption('message', 'a string', text);
    const notes = this.notesOf(job);
    if (notes.lines > MOST_LINES_PER_ATTEMPT) return;
    if (notes.lines === MOST_LINES_PER_ATTEMPT) {
      this.addLine(job, notes, `This attempt has logged ${MOST_LINES_PER_ATTEMPT} lines. No more are kept.`);
    } else if (this.buffered < SHARED_BUFFER || notes.buffered < DIVIDED_BUFFER / this.settings.concurrency) {
      this.addLine(job, notes, storableText(text, MAX_TEXT_LENGTH));
    } else {
      this.dropLine(job, notes);
    }
  }

  private addLine(job: HeldJob, notes: Notes, message: string): void {
    if (notes.lost > 0) {
      const lost = `${linesText(notes.lost)} may be missing here, because a write to the database failed.`;
      void this.batcher.add({ notes, size: 0, read: () => ({ attempt: job, message: lost }) });
      notes.lost = 0;
    }
    const size = message.length + NOTE_SIZE;
    notes.lines += 1;
    notes.gap = undefined;
    notes.buffered += size;
    this.buffered += size;
    job.notesWritten = this.batcher.add({ notes, size, read: () => ({ attempt: job, message }) });
  }

  /** Lines that are dropped in a row leave one line in their place, which counts them. */
  private dropLine(job: HeldJob, notes: Notes): void {
    const gap = (notes.gap ??= { lines: 0 });
    if ((gap.lines += 1) > 1) return;
    const read = () => {
      if (notes.gap === gap) notes.gap = undefined;
      const dropped = `${linesText(gap.lines)} ${gap.lines === 1 ? 'was' : 'were'} dropped here`;
      return {
        attempt: job,
        message: `${dropped}, because this node's jobs logged faster than it could store.`,
      };
    };
    job.notesWritten = this.batcher.add({ notes, size: 0, read });
  }

  private async write(items: Item[]): Promise<void[]> {
    try {
      await writeJobNotes(
        this.database,
        items.map((item) => item.read()),
      );
      this.isFailing = false;
    } catch (err) {
      if (!this.isFailing)
        this.settings.logger.warn({ err }, "Some jobs' progress or log lines could not be stored");
      this.isFailing = true;
      for (const { notes, size } of items) if (size > 0) notes.lost += 1;
    }
    for (const { notes, size } of items) {
      notes.buffered -= size;
      this.buffered -= size;
    }
    return [];
  }

  private notesOf(job: HeldJob): Notes {
    let notes = this.notes.get(job);
    if (notes === undefined) this.notes.set(job, (notes = { lines: 0, buffered: 0, lost: 0 }));
    return notes;
  }
}
