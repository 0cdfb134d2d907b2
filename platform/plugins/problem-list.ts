import { messageOf, StoreJobsError } from '../contract/errors.js';

/** A plugin or a file, and what is wrong with it. */
export type Problem = [subject: string, problem: string];

/** Collects what is wrong with the plugins, so that one start reports it all. */
export class ProblemList {
  readonly all: Problem[] = [];
  readonly #causes: unknown[] = [];

  /** `subject` is the plugin and its file, or the file alone. */
  add(subject: string, problem: string): void {
    this.all.push([subject, problem.replaceAll(/\s*\n\s*/g, ' ')]);
  }

  /** Adds something that was thrown, and keeps it for its stack. */
  addThrown(subject: string, what: string, error: unknown): void {
    this.add(subject, `${what}: ${messageOf(error)}`);
    this.#causes.push(error);
  }

  /** Throws `invalid_plugin`, with a line for each problem, if there is any. */
  throwIfAny(): void {
    const lines = new Set(this.all.map(([subject, problem]) => `- ${subject}: ${problem}`));
    if (lines.size === 0) return;
    const count = lines.size === 1 ? 'this problem' : `these ${lines.size} problems`;
    const message = [`The plugins cannot be loaded. Fix ${count}:`, ...lines].join('\n');
    const cause = this.#causes.length > 1 ? new AggregateError(this.#causes) : this.#causes[0];
    throw new StoreJobsError('invalid_plugin', message, cause === undefined ? undefined : { cause });
  }
}
