import { randomUUID } from 'node:crypto';
import type { Logger } from '../contract/logger.js';
import { Loop } from '../support/loop.js';
import type { Hint } from './hint.js';
import type { Queryable } from './session.js';

export const CHANNEL = 'storejobs';

/** A NOTIFY payload must stay under 8,000 bytes. */
const HINTS_PER_PAYLOAD = 100;
/** With this many hints unsent, further lanes share one `sweep` hint, which makes the nodes poll for jobs. */
const MOST_UNSENT = 2000;
/**
 * A hint leaves at once, but a send is followed by a pause for each hint that it stood for. So a trickle is not
 * held up, and a flood shares few statements.
 */
const PAUSE_MS_PER_HINT = 1;
const LONGEST_PAUSE_MS = 20;

function subjectOf(hint: Hint): string {
  if (hint[0] === 'ready') return `${hint[1]} ${hint[2]} ${hint[3]}`;
  return hint[0] === 'due' ? hint[0] : hint.join();
}

type HintHandler = (hint: Hint) => void;

/** Carries hints to this process at once, and to the others by NOTIFY. */
export class Hints {
  private readonly origin = randomUUID();
  private readonly handlers = new Set<HintHandler>();
  private readonly unsent = new Map<string, Hint>();
  private readonly sender: Loop;
  private announced = 0;
  private pausedUntil = 0;

  constructor(
    private readonly database: Queryable,
    logger: Logger,
  ) {
    this.sender = new Loop('Notifying other nodes', logger, () => this.send());
    this.sender.start(Infinity);
  }

  /** Passes every hint to the handler, until the returned function is called. */
  subscribe(handler: HintHandler): () => void {
    this.handlers.add(handler);
    return () => this.handlers.delete(handler);
  }

  announce(hints: readonly Hint[]): void {
    if (hints.length === 0) return;
    for (const hint of hints) {
      this.deliver(hint);
      // Each process carries out the follow-ups that it has caused.
      if (hint[0] === 'follow-up') continue;
      this.keep(hint[0] === 'ready' && this.unsent.size >= MOST_UNSENT ? ['sweep'] : hint);
    }
    this.announced += hints.length;
    this.sender.wake(this.pausedUntil - performance.now());
  }

  /** Delivers the hints in a notification's payload, unless this process sent them. */
  receive(payload: string): void {
    const [origin, hints] = JSON.parse(payload) as [string, Hint[]];
    if (origin !== this.origin) for (const hint of hints) this.deliver(hint);
  }

  /** Stops, after sending the hints that are still unsent. */
  async stop(): Promise<void> {
    await this.sender.stop();
    await this.send();
  }

  private deliver(hint: Hint): void {
    for (const handler of this.handlers) handler(hint);
  }

  /** Queues a hint for sending. Of two about one lane, or about due times, only the earlier is kept. */
  private keep(hint: Hint): void {
    const subject = subjectOf(hint);
    const known = this.unsent.get(subject);
    if (known === undefined || hint.at(-1)! < known.at(-1)!) this.unsent.set(subject, hint);
  }

  private async send(): Promise<number> {
    const hints = [...this.unsent.values()];
    this.unsent.clear();
    this.pausedUntil = performance.now() + Math.min(this.announced * PAUSE_MS_PER_HINT, LONGEST_PAUSE_MS);
    this.announced = 0;
    const payloads: string[] = [];
    for (let from = 0; from < hints.length; from += HINTS_PER_PAYLOAD) {
      payloads.push(JSON.stringify([this.origin, hints.slice(from, from + HINTS_PER_PAYLOAD)]));
    }
    if (payloads.length > 0) {
      // A lost hint costs one poll interval, so it is not worth a second try.
      await this.database
        .query('SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload', [CHANNEL, payloads])
        .catch(() => {});
    }
    return Infinity;
  }
}
