import type { Task } from './task.js';

/** A guest collects its garbage when it has been idle for this long after a park, and then ever more rarely. */
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** A guest that is never idle does so after this many parks. */
const MOST_UNCHECKED = 1000;

/**
 * The tasks that were parked in one guest, and whose code may still be going on there. Each stays until that code is heard
 * from, or the guest has collected the run as garbage. Holding a task also keeps its job watched on the node.
 */
export class ParkedTasks {
  private readonly byTicket = new Map<number, Task>();
  /** How many have been added since the guest was last asked to collect. */
  private unchecked = 0;
  private isAsking = false;
  private pauseMs = FIRST_PAUSE_MS;
  private idleMs = 0;

  constructor(private readonly askToCollect: () => void) {}

  get isEmpty(): boolean {
    return this.byTicket.size === 0;
  }

  /** Whether each task that is left has outlived a collection, and so is likely to be busy. */
  get areAllChecked(): boolean {
    return this.unchecked === 0 && !this.isAsking;
  }

  add(ticket: number, task: Task): void {
    this.byTicket.set(ticket, task);
    this.pauseMs = FIRST_PAUSE_MS;
    if ((this.unchecked += 1) >= MOST_UNCHECKED) this.check();
  }

  /** Has the guest find out which of the tasks that are new only wait. */
  check(): void {
    if (this.unchecked > 0) this.ask();
  }

  passIdleTime(ms: number): void {
    if (this.isEmpty || (this.idleMs += ms) < this.pauseMs) return;
    this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    this.ask();
  }

  collected(tickets: readonly number[]): void {
    this.isAsking = false;
    for (const ticket of tickets) this.byTicket.delete(ticket);
  }

  /** The code of this ticket has made a call, or has ended. */
  wentOn(ticket: number): void {
    this.byTicket.get(ticket)?.run.stepRun?.noteLateCall();
    this.byTicket.delete(ticket);
  }

  /** The guest has ended, with whatever their code was doing. */
  cutOff(): void {
    for (const { run } of this.byTicket.values()) run.stepRun?.noteCutOff();
    this.byTicket.clear();
  }

  private ask(): void {
    if (this.isAsking) return;
    [this.isAsking, this.unchecked, this.idleMs] = [true, 0, 0];
    this.askToCollect();
  }
}
