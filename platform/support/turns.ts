import { StoreJobsError } from '../contract/errors.js';

/** The most requests that wait in one line, by default. */
export const LONGEST_LINE = 200;

/** Runs work that has the same key one at a time, in order, so that one caller cannot hold every connection. */
export class Turns {
  private readonly lines = new Map<string, { last: Promise<unknown>; length: number }>();

  constructor(private readonly longestLine = LONGEST_LINE) {}

  async take<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const line = this.lines.get(key) ?? { last: Promise.resolve(), length: 0 };
    if (line.length >= this.longestLine) {
      throw new StoreJobsError(
        'rate_limited',
        `${this.longestLine} such requests are already waiting. Send fewer at once.`,
      );
    }
    this.lines.set(key, line);
    line.length += 1;
    const turn = line.last.then(work, work);
    line.last = turn;
    try {
      return await turn;
    } finally {
      line.length -= 1;
      if (line.length === 0) this.lines.delete(key);
    }
  }
}
