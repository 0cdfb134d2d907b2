import { setTimeout as sleep } from 'node:timers/promises';
import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { unlessLocked } from '../database/until-unlocked.js';
import { show } from '../support/text.js';
import type { Departure } from '../tenants/departures.js';
import { retireNode } from '../worker/nodes.js';
import { TRANSFER_APPLICATION } from './long-transaction.js';

/** If the move dies before the pause, the store's jobs start again within this time. */
const HOLD_MS = 10_000;
const LONGEST_LOOK_MS = 100;
/** These keep a snapshot for long, and write nothing for a store that is here. */
const HARMLESS_APPLICATIONS = [TRANSFER_APPLICATION, 'pg_dump'];

const holdJobs = defineRoutine('hold_jobs', { tenant: 'int', for: 'interval' }).returning<{
  running: string[];
  deadNodes: number[];
}>();
const pauseStore = defineRoutine('pause_store', { tenant: 'int', move: 'uuid' }).returning<boolean>({
  announce: () => [['schedules']],
});
/** A prepared transaction has no process. */
const openWriters = defineRoutine('open_writers', { ignoredApplications: 'text[]' }).returning<
  [id: string, pid: number | null][]
>();

/** Ends a store's pause and hold. With `giveUp`, it ends the move too. */
export const unpauseStore = defineRoutine('unpause_store', {
  tenant: 'int',
  move: 'uuid',
  giveUp: 'boolean',
}).returningNothing();

/** Brings a store to rest in the database that it is leaving. Each wait gives what is still in the way at its end. */
export class Pause {
  constructor(
    private readonly database: Session,
    private readonly departure: Pick<Departure, 'tenantId' | 'tenant' | 'move'>,
    private readonly signal: AbortSignal,
  ) {}

  /** Keeps the store's jobs from starting, and waits for those that run. Its calls go on meanwhile. */
  drain(endsAt: number): Promise<string | undefined> {
    return this.waitOut(endsAt, async () => {
      const { tenant } = this.departure;
      const { running, deadNodes } = await this.database.call(holdJobs, { tenant, for: HOLD_MS });
      // There may be no other node to take their jobs back.
      for (const node of deadNodes) await this.database.call(retireNode, { node, died: true });
      return running.length === 0 ? undefined : `jobs are still running, such as ${running.join(', ')}`;
    });
  }

  /** Waits for the transactions that are open now, and could commit something for the store. */
  outlastTransactions(endsAt: number): Promise<string | undefined> {
    let awaited: Set<string> | undefined;
    return this.waitOut(endsAt, async () => {
      const open = await this.database.call(openWriters, { ignoredApplications: HARMLESS_APPLICATIONS });
      const left = open.filter(([id, pid]) => pid === null || (awaited?.has(id) ?? true));
      awaited = new Set(left.map(([id]) => id));
      const pids = left.map(([, pid]) => pid ?? 'a prepared transaction');
      return left.length === 0
        ? undefined
        : `transactions are still open (PostgreSQL processes: ${pids.join(', ')})`;
    });
  }

  /** Has the store's calls refused, and waits for those that were under way. */
  async begin(endsAt: number): Promise<string | undefined> {
    const { tenantId, tenant, move } = this.departure;
    const isPaused = await unlessLocked(this.database.call(pauseStore, { tenant, move }));
    if (isPaused === undefined) return 'an open transaction has locked the store or one of its schedules';
    if (isPaused) return this.outlastTransactions(endsAt);
    const message = `The store ${show(tenantId)} has been removed, or another move has taken over. This one has stopped.`;
    throw new StoreJobsError('tenant_moving', message);
  }

  /** Lets calls and jobs go on until the next try. */
  async end(): Promise<void> {
    await this.database.call(unpauseStore, { ...this.departure, giveUp: false });
  }

  private async waitOut(endsAt: number, findObstacle: () => Promise<string | undefined>) {
    for (let restMs = 2; ; restMs = Math.min(restMs * 1.5, LONGEST_LOOK_MS)) {
      this.signal.throwIfAborted();
      const obstacle = await findObstacle();
      if (obstacle === undefined || performance.now() >= endsAt) return obstacle;
      await sleep(restMs);
    }
  }
}
