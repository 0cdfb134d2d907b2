/** A place in the order of outcomes. It holds up the later ones until it is filled or dropped. */
export interface Turn {
  readonly turn: number;
  /** The order among outcomes that share a turn. */
  readonly rank: number;
  give: (() => void) | undefined;
}

const comesBefore = (a: Turn, b: Turn) => a.turn < b.turn || (a.turn === b.turn && a.rank < b.rank);

/**
 * Gives a job the outcomes of its steps one at a time and in order, each once the job has done all that it can with the
 * one before. So a replay takes the same path as the first run did, also through `Promise.race`.
 */
export class Turns {
  /** The latest turn that has been taken, in this run or before. */
  last = 0;
  /** The latest turn whose outcome the job has been given. */
  given = 0;
  private readonly queue: Turn[] = [];
  private isScheduled = false;

  /** `catchUp` gives a promise if the job runs in another process, where its microtasks cannot be seen. */
  constructor(
    private readonly onEmpty: () => void,
    private readonly catchUp: () => Promise<void> | undefined = () => undefined,
  ) {}

  get isEmpty(): boolean {
    return this.queue.length === 0 && !this.isScheduled;
  }

  /** Takes the next turn, for an outcome that is yet to be stored. */
  reserve(): Turn {
    const reserved = { turn: (this.last += 1), rank: -1, give: undefined };
    this.queue.push(reserved);
    return reserved;
  }

  /** With no outcome, the turn is passed over. */
  fill(reserved: Turn, give: () => void = () => {}): void {
    reserved.give = give;
    this.schedule();
  }

  /** Adds an outcome that is stored. */
  add(turn: number, rank: number, give: () => void): void {
    const added = { turn, rank, give };
    let [low, high] = [0, this.queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (comesBefore(this.queue[middle]!, added)) low = middle + 1;
      else high = middle;
    }
    this.queue.splice(low, 0, added);
    this.schedule();
  }

  /** A tick that is asked for from a microtask comes when all microtasks have run, with no wait for the event loop. */
  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    void Promise.resolve(this.catchUp()).then(() => process.nextTick(this.giveNext));
  }

  private readonly giveNext = (): void => {
    this.isScheduled = false;
    const next = this.queue[0];
    if (next === undefined) return this.onEmpty();
    if (next.give === undefined) return;
    this.queue.shift();
    this.given = Math.max(this.given, next.turn);
    next.give();
    this.schedule();
  };
}
