import type pg from 'pg';
import type { ConnectionSettings } from './connection-settings.js';
import { CONNECT_TIMEOUT_MS, sever } from './connection.js';
import { isCrowded } from './crowding.js';
import { sqlState } from './database-errors.js';
import { type Connection, openConnection } from './open-connection.js';

/** Waits are counted in ticks of a timer, so time in which the process was blocked does not count. */
const TICK_MS = 10;
/** How long background work waits for a connection to come free before one is opened for it. */
const BACKGROUND_WAIT_MS = 100;
/** A user that has been given nothing for this long is stuck behind something, and no crowding holds it back. */
const STUCK_MS = 250;
/** A user that comes back within this time gets the same connection, whose backend has its plans at hand. */
const SAME_CONNECTION_MS = 200;

const TRIM_EVERY_MS = 1000;
const IDLE_MS = 2000;
const LAST_IDLE_MS = 60_000;
/** How many connections a busy process keeps however crowded the server is: claims and outcomes overlap. */
const FEWEST_WHEN_BUSY = 2;
const TOO_MANY_CONNECTIONS = '53300';

/**
 * - `calls` come from jobs and the host. They may wait for locks, so on a node they leave one connection to the rest.
 * - `prompt` work is the node's own, and jobs are waiting for it.
 * - `background` work can wait a moment, which lets all of an idle node's polling share one connection.
 */
export type UseKind = 'calls' | 'prompt' | 'background';

interface Waiter {
  readonly sinceTick: number;
  resolve(client: pg.Client): void;
  reject(error: unknown): void;
}

/** One of the parties that share a pool. */
export class PoolUser {
  /** Its connections, and since when it has had each. */
  readonly held = new Map<pg.Client, number>();
  readonly waiters: Waiter[] = [];
  servedTurn = 0;
  servedTick = 0;
  last: pg.Client | undefined;

  constructor(
    readonly kind: UseKind,
    readonly most: number,
  ) {}
}

/**
 * All of a process's connections for statements. Its users take turns, each up to its own number at once.
 *
 * It is not a `pg.Pool`, which ties a caller to the connection that is opened for it, and fails the caller if the
 * server refuses that. Here a caller takes whichever connection is free first.
 */
export class Pool {
  /** The connection that was opened last. */
  newest: Connection | undefined;
  private readonly users: PoolUser[] = [];
  private readonly checker = this.addUser('background', 1);
  /** Oldest first. Work goes to the oldest that is idle, so that the others fall out of use. */
  private readonly open: pg.Client[] = [];
  private readonly idleSince = new Map<pg.Client, number>();
  /** When the pool last could not have done without each connection. */
  private readonly neededAt = new WeakMap<pg.Client, number>();
  /** For each open connection, whether the host has said that its settings are out of date. */
  private readonly expiryChecks = new Map<pg.Client, () => boolean>();
  /** Connections that end as soon as they are idle. */
  private readonly expired = new WeakSet<pg.Client>();
  private opening: AbortController | undefined;
  /** Why the last connection could not be opened, until it is time to try again. */
  private refusal: unknown;
  /** The same, until a connection is opened. */
  private lastRefusal: unknown;
  private isCrowded = false;
  private hasNode = false;
  private turns = 0;
  private ticks = 0;
  private isTicking = false;
  private readonly trimmer = setInterval(() => this.trim(), TRIM_EVERY_MS).unref();

  constructor(private readonly settings: ConnectionSettings) {}

  addUser(kind: UseKind, most: number): PoolUser {
    const user = new PoolUser(kind, most);
    this.users.push(user);
    return user;
  }

  /** From now on, calls leave one connection to the other users, unless there is only one. */
  keepOneFromCalls(): void {
    this.hasNode = true;
  }

  /** Each connection that it gives must be released. */
  acquire(user: PoolUser): Promise<pg.Client> {
    return new Promise((resolve, reject) => {
      user.waiters.push({ sinceTick: this.ticks, resolve, reject });
      this.serve();
    });
  }

  release(user: PoolUser, client: pg.Client, { isBroken }: { isBroken: boolean }): void {
    user.held.delete(client);
    if (isBroken) this.cut(client);
    else if (this.expired.has(client)) this.end(client);
    else if (this.open.includes(client)) this.makeIdle(client);
    this.serve();
  }

  cutIdle(): void {
    for (const client of this.idleSince.keys()) this.cut(client);
  }

  /** Cuts every connection but those that calls are using. */
  cutOwn(): void {
    this.cutIdle();
    for (const user of this.users)
      if (user.kind !== 'calls') for (const client of user.held.keys()) this.cut(client);
  }

  /** Rejects what a user is waiting for, and cuts what it holds. */
  dismiss(user: PoolUser, error: unknown): void {
    for (const waiter of user.waiters.splice(0)) waiter.reject(error);
    for (const client of user.held.keys()) this.cut(client);
  }

  destroy(error: unknown): void {
    clearInterval(this.trimmer);
    for (const user of this.users) this.dismiss(user, error);
    for (const client of this.idleSince.keys()) this.end(client);
    this.opening?.abort();
  }

  private serve(): void {
    for (let user; this.idleSince.size > 0 && (user = this.nextInTurn());) this.hand(user);
    if (!this.users.some(({ waiters }) => waiters.length > 0)) return;
    if (!this.isTicking) setTimeout(() => this.tick(), TICK_MS);
    this.isTicking = true;
    if (!this.opening && !this.refusal && this.users.some((user) => this.needsAnother(user)))
      void this.grow();
  }

  private nextInTurn(): PoolUser | undefined {
    let next: PoolUser | undefined;
    for (const user of this.users) {
      const mustLeaveOne = this.hasNode && user.kind === 'calls' && user.held.size > 0;
      const most = mustLeaveOne ? Math.min(user.most, this.open.length - 1) : user.most;
      if (user.waiters.length === 0 || user.held.size >= most) continue;
      if (next === undefined || user.servedTurn < next.servedTurn) next = user;
    }
    return next;
  }

  private hand(user: PoolUser): void {
    const now = performance.now();
    const lastIdleSince = (user.last && this.idleSince.get(user.last)) ?? -Infinity;
    const keepsLast = user.kind !== 'background' && now - lastIdleSince < SAME_CONNECTION_MS;
    const client = keepsLast ? user.last! : this.open.find((each) => this.idleSince.has(each))!;
    this.idleSince.delete(client);
    keepProcessAlive(client, true);
    const needsAll = this.cannotWait(user, now);
    user.held.set(client, now);
    if (needsAll)
      for (const { held } of this.users) for (const each of held.keys()) this.neededAt.set(each, now);
    else if (client === this.open[0]) this.neededAt.set(client, now);
    user.last = client;
    user.servedTurn = this.turns += 1;
    user.servedTick = this.ticks;
    user.waiters.shift()!.resolve(client);
  }

  /**
   * Whether a user needs a connection beside those that are in use. A short poll holds nobody up, and can wait itself.
   * Polls with one period can overlap every time, so being used does not show that a spare connection is needed.
   */
  private cannotWait(user: PoolUser, now: number): boolean {
    return this.users.some(({ kind, held }) => {
      const [longestSince] = held.values();
      if (longestSince === undefined) return false;
      return (
        (kind !== 'background' && user.kind !== 'background') || now - longestSince >= BACKGROUND_WAIT_MS
      );
    });
  }

  private needsAnother(user: PoolUser): boolean {
    const [first] = user.waiters;
    if (first === undefined || user.held.size >= user.most) return false;
    if (this.open.length === 0) return true;
    if (this.isCrowded && this.open.length >= FEWEST_WHEN_BUSY) {
      return this.msSince(Math.max(first.sinceTick, user.servedTick)) >= STUCK_MS;
    }
    const waitedMs = this.msSince(first.sinceTick);
    if (user.kind === 'background') return waitedMs >= BACKGROUND_WAIT_MS;
    // A poll is over long before a new connection would be open.
    return waitedMs > TICK_MS || !this.users.some(({ kind, held }) => kind === 'background' && held.size > 0);
  }

  private async grow(): Promise<void> {
    const { signal } = (this.opening = new AbortController());
    let client: pg.Client | undefined;
    signal.addEventListener('abort', () => client && sever(client));
    try {
      // A broken connection also fails the statement that is using it, which is where it is reported.
      const opened = await openConnection(this.settings, { signal, onError: (broken) => this.cut(broken) });
      client = opened.client;
      if (this.open.length >= FEWEST_WHEN_BUSY) this.isCrowded = await isCrowded(client);
      signal.throwIfAborted();
      this.newest = opened;
      this.lastRefusal = undefined;
      this.open.push(client);
      this.neededAt.set(client, performance.now());
      this.expiryChecks.set(client, opened.hasExpired);
      this.makeIdle(client);
    } catch (error) {
      if (client) sever(client);
      this.refused(error);
    }
    this.opening = undefined;
    this.serve();
  }

  /** Waiters go on waiting if there are connections to make do with, or if the server is only full. */
  private refused(error: unknown): void {
    if (this.open.length > 0 || sqlState(error) === TOO_MANY_CONNECTIONS) {
      this.refusal = this.lastRefusal = error;
      return;
    }
    for (const { waiters } of this.users) for (const waiter of waiters.splice(0)) waiter.reject(error);
  }

  private tick(): void {
    this.ticks += 1;
    for (const { waiters } of this.users) {
      while (waiters[0] && this.msSince(waiters[0].sinceTick) >= CONNECT_TIMEOUT_MS) {
        waiters
          .shift()!
          .reject(this.lastRefusal ?? new Error(`no connection came free in ${CONNECT_TIMEOUT_MS} ms`));
      }
    }
    this.isTicking = false;
    this.serve();
  }

  private trim(): void {
    this.refusal = undefined;
    const now = performance.now();
    for (const [client, hasExpired] of this.expiryChecks) if (hasExpired()) this.expired.add(client);
    for (const client of this.idleSince.keys()) {
      const isUnneeded = now - this.neededAt.get(client)! >= (this.open.length > 1 ? IDLE_MS : LAST_IDLE_MS);
      if (isUnneeded || this.expired.has(client)) this.end(client);
    }
    if (this.open.length < FEWEST_WHEN_BUSY) this.isCrowded = false;
    const isChecking = this.checker.held.size + this.checker.waiters.length > 0;
    if (!isChecking && (this.isCrowded || this.open.length > FEWEST_WHEN_BUSY))
      this.makeRoom().catch(() => {});
  }

  /** Gives a connection back to a crowded server, so that the host and processes that start later find room. */
  private async makeRoom(): Promise<void> {
    const client = await this.acquire(this.checker);
    let isBroken = true;
    try {
      this.isCrowded = await isCrowded(client);
      isBroken = false;
      if (this.isCrowded && this.open.length > FEWEST_WHEN_BUSY) this.end(client);
    } finally {
      this.release(this.checker, client, { isBroken });
    }
  }

  private makeIdle(client: pg.Client): void {
    this.idleSince.set(client, performance.now());
    keepProcessAlive(client, false);
  }

  /** Says goodbye, and does not wait for a server that may never answer. */
  private end(client: pg.Client): void {
    void client.end();
    this.cut(client);
  }

  private cut(client: pg.Client): void {
    this.remove(client);
    sever(client);
  }

  private remove(client: pg.Client): void {
    const index = this.open.indexOf(client);
    if (index === -1) return;
    this.open.splice(index, 1);
    this.expiryChecks.delete(client);
    this.idleSince.delete(client);
    if (this.open.length === 0) this.refusal = undefined;
  }

  private msSince(tick: number): number {
    return (this.ticks - tick) * TICK_MS;
  }
}

/** A host's own `stream` may be no socket. */
function keepProcessAlive(client: pg.Client, keeps: boolean): void {
  const socket = client.connection.stream as { ref?(): void; unref?(): void };
  if (keeps) socket.ref?.();
  else socket.unref?.();
}
