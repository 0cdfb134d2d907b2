import { startTimer } from '../../support/time.js';
import type { Outcome } from '../outcome.js';
import type { StepCall } from './step-host.js';

/** A hint says when a running job's wait has been answered. In case that is lost, the job looks this often. */
const POLL_MS = 1000;
/** A wait that is due is ended by a follow-up, so the job does not look again at once. */
const SHORTEST_POLL_MS = 10;

interface OpenWait {
  readonly call: StepCall;
  readonly wakeAt: number;
  /** For a step that is between attempts. */
  readonly resume?: (() => void) | undefined;
}

/** The steps of a run that wait. While others keep the job in memory, this has it look for their answers. */
export class OpenWaits {
  private readonly byName = new Map<string, OpenWait>();
  private timer: NodeJS.Timeout | undefined;
  private looksAt = Infinity;

  constructor(private readonly collect: () => void) {}

  get isEmpty(): boolean {
    return this.byName.size === 0;
  }

  add(wait: OpenWait, now: number): void {
    this.byName.set(wait.call.name, wait);
    // An event that came before the wait sends no hint.
    this.lookIn(Math.min(wait.wakeAt - now, wait.call.kind === 'event' ? SHORTEST_POLL_MS : Infinity));
  }

  remove(name: string): StepCall | undefined {
    const wait = this.byName.get(name);
    this.byName.delete(name);
    return wait?.call;
  }

  /** Resumes the steps whose next attempts are due. */
  passTime(now: number): void {
    for (const { call, wakeAt, resume } of this.byName.values()) {
      if (resume && wakeAt <= now) {
        this.remove(call.name);
        resume();
      } else {
        this.lookIn(Math.max(wakeAt - now, SHORTEST_POLL_MS));
      }
    }
  }

  /** How to park the job, and until when. */
  parking(): Omit<Outcome, 'detail'> {
    const waits = [...this.byName.values()];
    const kinds = new Set(waits.map(({ call }) => call.kind));
    const isTimed = [...kinds].every((kind) => kind === 'sleep' || kind === 'run');
    return {
      kind: isTimed ? (kinds.has('run') ? 'parked:retry' : 'parked:sleep') : 'parked:answer',
      delayMs: Math.min(...waits.map(({ wakeAt }) => wakeAt)),
    };
  }

  stop(): void {
    clearTimeout(this.timer);
    this.looksAt = -Infinity;
  }

  private lookIn(ms: number): void {
    const delayMs = Math.min(ms, POLL_MS);
    const at = performance.now() + delayMs;
    if (at >= this.looksAt) return;
    clearTimeout(this.timer);
    this.looksAt = at;
    this.timer = startTimer(() => {
      this.looksAt = Infinity;
      if (!this.isEmpty) this.collect();
    }, delayMs);
  }
}
