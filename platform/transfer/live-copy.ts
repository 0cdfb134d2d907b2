import { StoreJobsError } from '../contract/errors.js';
import type { MoveStage } from '../contract/tenant-transfer.js';
import { show } from '../support/text.js';
import type { Copier } from './copier.js';
import type { Pause } from './pause.js';
import type { Snapshot } from './snapshot.js';

/** Catching up goes on until a round has had to copy fewer rows than this. */
const FEW_ROWS = 2000;
const MOST_ROUNDS = 5;
/** How long a pause first waits for open transactions, before it lets the store go on and tries again later. */
const FIRST_PATIENCE_MS = 500;
/** After a longer wait for running jobs, what has come meanwhile is copied before the pause. */
const SHORT_DRAIN_MS = 500;

interface LiveCopy {
  readonly copier: Copier;
  readonly pause: Pause;
  readonly takeSnapshot: () => Promise<Snapshot>;
  readonly waitMs: number;
  readonly onStage: (stage: MoveStage) => void;
}

/** For how long the store's calls have been refused, and its jobs kept from starting. */
interface Standstill {
  readonly pauseMs: number;
  readonly heldMs: number;
}

/**
 * Follows a store whose first copy has been made until it is paused, and the copy is the same as the store.
 * Gives a function that tells the standstill so far, over all tries.
 */
export async function copyUntilPaused({
  copier,
  pause,
  takeSnapshot,
  waitMs,
  onStage,
}: LiveCopy): Promise<() => Standstill> {
  const catchUp = async () => copier.catchUp(await takeSnapshot());
  const endsAt = performance.now() + waitMs;
  const { id } = copier.snapshot.header.store;

  function giveUpOn(obstacle: string | undefined): void {
    if (obstacle === undefined) return;
    throw new StoreJobsError(
      'tenant_busy',
      `The store ${show(id)} has not moved, and goes on here: after ${waitMs / 1000} s, ${obstacle}. ` +
        'Try again later, or allow a longer wait.',
    );
  }

  let earlier: Standstill = { pauseMs: 0, heldMs: 0 };
  for (let patienceMs = FIRST_PATIENCE_MS; ; patienceMs *= 2) {
    onStage('waiting');
    const deadline = () => Math.max(endsAt, performance.now() + FIRST_PATIENCE_MS);
    // Long transactions are waited for while the store still works.
    giveUpOn(await pause.outlastTransactions(deadline()));
    for (let round = 1; (await catchUp()) >= FEW_ROWS && round < MOST_ROUNDS;) round += 1;

    const heldAt = performance.now();
    giveUpOn(await pause.drain(deadline()));
    if (performance.now() - heldAt > SHORT_DRAIN_MS) await catchUp();

    onStage('pausing');
    const pausedAt = performance.now();
    const standstill = () => ({
      pauseMs: earlier.pauseMs + Math.round(performance.now() - pausedAt),
      heldMs: earlier.heldMs + Math.round(performance.now() - heldAt),
    });
    let obstacle = await pause.begin(pausedAt + patienceMs);
    if (obstacle === undefined) {
      await catchUp();
      // A claim that was under way when the hold began may have started some.
      if (!(await copier.snapshot.hasRunningJobs())) return standstill;
      obstacle = 'jobs are still running';
    }
    await pause.end();
    earlier = standstill();
    if (performance.now() >= endsAt) giveUpOn(obstacle);
  }
}
