import type { Readable } from 'node:stream';
import type { Logger } from '../../contract/logger.js';
import type { Secrets } from '../../support/secrets.js';
import { storableText } from '../../support/text.js';
import { LineSplitter } from './line-splitter.js';
import { NO_JOB, SPEAKER_MARK } from './protocol.js';

const LONGEST_LINE = 2000;
/** For all the processes of a source together. */
const LINES_PER_PERIOD = 1000;
const PERIOD_MS = 10_000;
/** A flood is read with rests this many times as long as the reading, which slows the guest down instead of the node. */
const REST_FACTOR = 20;

/** Puts what a source's processes print in the node's log, a line at a time, and drops what comes too fast. */
export class GuestOutput {
  /** The names of the source's plugins, once they are known. Output that no job made goes under these. */
  names: readonly string[] = [];
  private lines = 0;
  private periodEndsAt = 0;

  constructor(
    private readonly logger: Logger,
    private readonly source: string,
  ) {}

  follow(
    stream: Readable,
    level: 'info' | 'warn',
    pid: number | undefined,
    secretsOf: (ticket: number) => Secrets | undefined,
  ): void {
    const splitter = new LineSplitter(LONGEST_LINE);
    let [ticket, speaker] = [NO_JOB, ''];
    const take = (line: string) => {
      if (line.startsWith(SPEAKER_MARK)) {
        ticket = parseInt(line.slice(1));
        speaker = line.slice(line.indexOf(' ') + 1);
      } else if (line !== '' && this.hasRoom()) {
        const masked = secretsOf(ticket)?.mask(line) ?? line;
        this.logger[level]({ ...this.fields(speaker), guest: pid }, storableText(masked, LONGEST_LINE));
      }
    };
    stream.setEncoding('utf8');
    stream.on('data', (chunk: string) => {
      const began = performance.now();
      const lines = splitter.add(chunk);
      lines.forEach(take);
      if (Math.max(this.lines, lines.length) <= LINES_PER_PERIOD) return;
      stream.pause();
      setTimeout(() => stream.resume(), (performance.now() - began) * REST_FACTOR);
    });
    stream.on('end', () => take(splitter.takeRest()));
  }

  /** What each line of the log says about the source. */
  fields(speaker = ''): { plugin: string; source: string } {
    const plugin = this.names.includes(speaker) ? speaker : this.names.join(', ') || this.source;
    return { plugin, source: this.source };
  }

  private hasRoom(): boolean {
    const now = performance.now();
    if (now >= this.periodEndsAt) [this.lines, this.periodEndsAt] = [0, now + PERIOD_MS];
    if (++this.lines === LINES_PER_PERIOD + 1) {
      const rate = `more than ${LINES_PER_PERIOD} lines in ${PERIOD_MS / 1000} s`;
      this.logger.warn(
        this.fields(),
        `An isolated plugin has printed ${rate}. The rest of those are dropped`,
      );
    }
    return this.lines <= LINES_PER_PERIOD;
  }
}
