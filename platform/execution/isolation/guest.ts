import { Secrets } from '../../support/secrets.js';
import { type Death, GuestProcess, type GuestSource } from './guest-process.js';
import { ParkedTasks } from './parked-tasks.js';
import { machineTime, NO_JOB, type ToHost } from './protocol.js';
import type { Task } from './task.js';

const PING_EVERY_MS = 20;
/** A guest that owes an answer for this long is blocked. */
const BLOCKED_AFTER_MS = 20;
/** A process that has this much of its memory left over from earlier jobs would soon be killed with later ones. */
const TOO_FULL = 0.75;
/** However short the grace time, code that a job has left behind may block an idle process for this long. */
const LEAST_STRAY_MS = 1000;
/** Output is read after its job has ended, so the secrets of this many of the latest jobs that have any are kept. */
const MOST_SECRETS = 1000;
/** How much one run counts in its type's average. */
const LATEST_WEIGHT = 0.1;

/** What a guest tells its pool. */
export interface GuestEvents {
  /** It may now take tasks that it could not before. */
  changed(): void;
  /** It will never start this task. */
  handedBack(task: Task): void;
  /** These tasks had started, and have yet to be ended. */
  ended(guest: Guest, death: Death, started: Map<number, Task>): void;
}

/** A call is not marked as late if the guest made it before it heard that the job was parked. */
function showsCodeGoingOn(message: ToHost): boolean {
  if (message[0] === 'link') return message[3][0] === 'call';
  return message[0] === 'late' || message[0] === 'returned' || message[0] === 'threw';
}

/** A process with the tasks that it has been sent. It knows whether the process is blocked, and by whom. */
export class Guest {
  readonly process: GuestProcess;
  /** By ticket. */
  readonly tasks = new Map<number, Task>();
  readonly parked = new ParkedTasks(() => this.process.send(['collect']));
  /** While it has tasks, it takes only those that are kept apart under this name. */
  reservedFor: string | undefined;
  /** It takes no more tasks, and ends when those that it has do. */
  isRetiring = false;
  hasStartedAny = false;
  idleMs = 0;
  /** How long it has owed an answer, if it does. */
  silentMs: number | undefined;
  private readonly endedSecrets = new Map<number, Secrets>();
  private hasMissedStart = false;
  /** Whose code ran last. */
  private turn = NO_JOB;
  /** How long it has been blocked by code of no running job. */
  private strayMs = 0;
  private pingedAt = 0;
  private lastTicket = NO_JOB;

  constructor(
    source: GuestSource,
    private readonly abortGraceMs: number,
    private readonly events: GuestEvents,
  ) {
    this.process = new GuestProcess(source, {
      loaded: (_plugins, problems) => {
        if (problems.length === 0) return events.changed();
        this.process.kill({ how: `met a problem: ${problems.map((each) => each.join(': ')).join('; ')}` });
      },
      heard: (message) => this.hear(message),
      secretsOf: (ticket) => this.tasks.get(ticket)?.secrets ?? this.endedSecrets.get(ticket),
      ended: (death) => {
        this.takeBack(Infinity);
        events.ended(this, death, this.tasks);
      },
    });
  }

  get isBlocked(): boolean {
    return this.hasMissedStart || (this.silentMs ?? 0) > BLOCKED_AFTER_MS;
  }

  /** Whether it would start a task now. */
  get isOpen(): boolean {
    return this.process.isLoaded && !this.process.isEnding && !this.isRetiring && !this.isBlocked;
  }

  /** The running task whose code is blocking it. */
  get blocker(): Task | undefined {
    return this.isBlocked ? this.tasks.get(this.turn) : undefined;
  }

  send(task: Task, now: number): void {
    const ticket = ++this.lastTicket;
    this.tasks.set(ticket, task);
    this.idleMs = 0;
    task.startBy = Math.ceil(now + task.patienceMs);
    task.place = {
      isListening: () => !this.process.isEnding,
      post: (message) => {
        this.process.limitUnread();
        this.process.send(['link', ticket, message]);
      },
      over: () => this.over(ticket, task),
    };
    this.process.sendJson(`["run",${ticket},${task.startBy},${task.order}]`);
  }

  /** Call this every few milliseconds, once all that the process wrote before `now` has been heard. */
  lookOver(now: number, elapsedMs: number): void {
    if (!this.process.isLoaded || this.process.isEnding) return;
    if (this.tasks.size === 0) {
      this.idleMs += elapsedMs;
      this.parked.passIdleTime(elapsedMs);
    }
    if (this.silentMs !== undefined) this.silentMs += elapsedMs;
    if (this.process.fullness > TOO_FULL) this.isRetiring = true;
    if (this.takeBack(now)) this.hasMissedStart = true;
    if (this.silentMs === undefined && (this.hasMissedStart || now - this.pingedAt >= PING_EVERY_MS)) {
      [this.pingedAt, this.silentMs] = [now, 0];
      this.process.send(['ping']);
    }
    this.enforceLimits(elapsedMs);
  }

  /** Takes back the tasks that it had not started in time. True if there were any. */
  private takeBack(now: number): boolean {
    const before = this.tasks.size;
    for (const [ticket, task] of this.tasks)
      if (!task.hasStarted && task.startBy < now) this.handBack(ticket, task);
    return this.tasks.size < before;
  }

  private handBack(ticket: number, task: Task): void {
    this.remove(ticket);
    task.place = undefined;
    task.hasStarted = false;
    task.patienceMs *= 2;
    this.events.handedBack(task);
  }

  /** A task's clock stands still while other code blocks the process, since the task could not have gone on. */
  private enforceLimits(elapsedMs: number): void {
    const { isBlocked, blocker } = this;
    const isStray = isBlocked && blocker === undefined;
    // What the plugin started while loading, such as a queue of its own, can only be working for a job that is alone.
    const isAlone = this.tasks.size === 1 && this.turn === NO_JOB;
    this.strayMs = isStray && !isAlone ? this.strayMs + elapsedMs : 0;
    let strayLimitMs = this.tasks.size === 0 ? Math.max(this.abortGraceMs, LEAST_STRAY_MS) : Infinity;

    for (const [ticket, task] of this.tasks) {
      if (!task.hasStarted) continue;
      const isBlocking = task === blocker || (isStray && isAlone);
      if (!isBlocked || isBlocking) task.usedMs += elapsedMs;
      const reason = task.newAbortReason();
      if (reason) this.process.send(['abort', ticket, task.link.describe(reason)]);
      const death = task.overrun(isBlocking);
      if (death) this.process.kill({ ...death, ticket });
      const leftMs = task.run.abortReason ? 0 : task.type.limits.timeoutMs - task.usedMs;
      strayLimitMs = Math.min(strayLimitMs, Math.max(leftMs, LEAST_STRAY_MS));
    }
    if (this.strayMs > strayLimitMs) {
      this.process.kill({
        how: 'was killed, because code of no running job was blocking it',
        ticket: this.turn,
      });
    }
  }

  private hear(message: ToHost): void {
    if (message[0] === 'pong') {
      const { isBlocked } = this;
      [this.silentMs, this.hasMissedStart] = [undefined, false];
      return isBlocked ? this.events.changed() : undefined;
    }
    if (message[0] === 'collected') return this.parked.collected(message[1]);
    const ticket = message[1] as number;
    if (message[0] === 'starting' || message[0] === 'resuming') this.turn = ticket;
    if (showsCodeGoingOn(message)) this.parked.wentOn(ticket);
    const task = this.tasks.get(ticket);
    if (task === undefined) return;

    switch (message[0]) {
      case 'starting':
        this.hasStartedAny = task.hasStarted = true;
        return;
      case 'declined':
        return this.handBack(ticket, task);
      case 'returned':
        task.returned(message[2], message[3]);
        return this.codeEnded(ticket, task);
      case 'threw':
        task.threw(message[2]);
        return this.codeEnded(ticket, task);
      case 'progress':
        return task.jobData.progress(message[2], message[3], message[4] ?? undefined);
      case 'log':
        return task.jobData.log(message[2]);
      case 'link':
        return this.process.isEnding ? undefined : task.receive(message[3], message[2]);
    }
  }

  private codeEnded(ticket: number, task: Task): void {
    if (task.steps === undefined) this.finish(ticket, task);
    else if (task.run.whenOver === undefined) this.over(ticket, task);
  }

  private over(ticket: number, task: Task): void {
    if (!this.tasks.has(ticket)) return;
    this.finish(ticket, task);
    this.process.send(['over', ticket, task.isParked]);
    if (task.isParked) this.parked.add(ticket, task);
  }

  private finish(ticket: number, task: Task): void {
    const { type, startBy, patienceMs } = task;
    type.averageMs += (machineTime() - (startBy - patienceMs) - type.averageMs) * LATEST_WEIGHT;
    if (task.secrets !== Secrets.NONE) this.endedSecrets.set(ticket, task.secrets);
    if (this.endedSecrets.size > MOST_SECRETS)
      this.endedSecrets.delete(this.endedSecrets.keys().next().value!);
    this.remove(ticket);
  }

  private remove(ticket: number): void {
    this.tasks.delete(ticket);
    if (this.tasks.size > 0) return;
    this.reservedFor = undefined;
    this.events.changed();
  }
}
