import type { Logger } from '../contract/logger.js';
import { startTimer } from './time.js';

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

/** Does one piece of work, and says how many milliseconds to rest: `Infinity` rests until woken. */
type Step = () => Promise<number>;

/**
 * The loop under every background process. It runs one step at a time, rests as long as the step says
 * unless it is woken, and after an error tries again with a growing pause.
 */
export class Loop {
  private active = false;
  private stepping: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private immediate: NodeJS.Immediate | undefined;
  private dueAt = Infinity;
  private failures = 0;

  constructor(
    private readonly task: string,
    protected readonly logger: Logger,
    private readonly step: Step,
  ) {}

  start(afterMs = 0): void {
    this.active = true;
    this.wake(afterMs);
  }

  /** Makes sure that a step begins no later than this from now, or as soon as the current one ends. */
  wake(inMs = 0): void {
    if (!this.active || this.dueAt === 0) return;
    const resting = this.stepping === undefined;
    if (resting && this.failures > 0 && this.timer) return;
    const dueAt = inMs > 0 ? performance.now() + inMs : 0;
    if (dueAt >= this.dueAt) return;
    this.dueAt = dueAt;
    if (resting) this.rest();
  }

  /** Resolves when the current step, if any, has ended. */
  async stop(): Promise<void> {
    this.active = false;
    this.dueAt = Infinity;
    this.cancelRest();
    await this.stepping;
  }

  private rest(): void {
    this.cancelRest();
    if (this.dueAt === Infinity) return;
    const begin = () => {
      this.cancelRest();
      this.dueAt = Infinity;
      this.stepping = Promise.resolve().then(() => this.runStep());
    };
    const delayMs = this.dueAt - performance.now();
    if (delayMs > 0) this.timer = startTimer(begin, delayMs);
    else this.immediate = setImmediate(begin);
  }

  private cancelRest(): void {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.timer = this.immediate = undefined;
  }

  private async runStep(): Promise<void> {
    try {
      const restMs = await this.step();
      this.dueAt = Math.min(this.dueAt, performance.now() + restMs);
      if (this.failures > 0) this.logger.info({ task: this.task }, `${this.task} works again`);
      this.failures = 0;
    } catch (error) {
      if (this.failures === 0 && this.active) {
        this.logger.error({ task: this.task, err: error }, `${this.task} failed, and will be tried again`);
      }
      this.dueAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** this.failures, LONGEST_RETRY_MS);
      this.failures += 1;
    }
    this.stepping = undefined;
    if (this.active) this.rest();
  }
}
