// A move is decided by one commit: that of the transaction which adds the store to its new database. Until then the
// new database has nothing, and the old one can take the store back. Whoever finds a store paused asks the new
// database whether that commit happened, and finishes or undoes the move accordingly.
import { randomUUID } from 'node:crypto';
import { isStoreJobsError, messageOf, MigrationNeeded, StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { MoveOptions, MoveReport } from '../contract/tenant-transfer.js';
import {
  type ConnectionSettings,
  connectionSettings,
  isDatabaseUrl,
} from '../database/connection-settings.js';
import { Database } from '../database/database.js';
import { defineRoutine } from '../database/define-routine.js';
import { prepareSchema } from '../database/migrate.js';
import type { Queryable, Session } from '../database/session.js';
import { checkDuration, checkOptionNames, unknownTenant } from '../support/checks.js';
import { show } from '../support/text.js';
import { type Departure, findDeparture, refuseAbsent } from '../tenants/departures.js';
import { isTenantId } from '../tenants/tenant-service.js';
import { purgeTenant } from '../tenants/tenants.js';
import { Arrival, type OnArrival, openArrival } from './arrival.js';
import { Copier } from './copier.js';
import { copyUntilPaused } from './live-copy.js';
import type { LongTransaction } from './long-transaction.js';
import { Pause, unpauseStore } from './pause.js';
import { Snapshot } from './snapshot.js';
import { readStoreTables } from './store-tables.js';

const DEFAULT_WAIT_MS = 60_000;

const databaseId = defineRoutine('database_id', {}).returning<string>();
const showMoveRunning = defineRoutine('show_move_running', { tenant: 'int' }).returningNothing();
const isMoveRunning = defineRoutine('is_move_running', { tenant: 'int' }).returning<boolean>();
const hasArrived = defineRoutine('has_arrived', { move: 'uuid' }).returning<boolean>();
const finishMove = defineRoutine('finish_move', { move: 'uuid' }).returning<boolean>({
  announce: () => [['schedules']],
});
const beginMove = defineRoutine('begin_move', {
  id: 'text',
  move: 'uuid',
  destination: 'text',
  destinationId: 'text',
}).returning<number | null>();

type Leaving = Omit<Departure, 'state' | 'since'>;

/** The database that a store leaves, and what to write with the last step in each of the two. */
export interface MoveParts {
  readonly database: Database;
  readonly logger: Logger;
  readonly onArrival?: OnArrival;
  readonly onDeparture?: (transaction: Queryable, destination: string) => Promise<void>;
}

/** Checks the other database, and gives the way to connect to it. No error repeats the URL. */
async function reach(to: MoveOptions['to'], logger: Logger): Promise<ConnectionSettings> {
  if (!isDatabaseUrl(to) && typeof to !== 'function') {
    const message = 'The database to move to must be a URL that starts with postgres://, or a Knex instance.';
    throw new StoreJobsError('invalid_option', message);
  }
  const settings = connectionSettings(to);
  await prepareSchema(settings, { migrate: false, logger }).catch((error: unknown) => {
    if (isStoreJobsError(error, 'database_unavailable')) {
      const problem = `The database to move to cannot be reached (${messageOf(error.cause)}). Nothing was changed.`;
      throw new StoreJobsError(error.code, problem, { cause: error.cause });
    }
    if (!(error instanceof MigrationNeeded)) throw error;
    const message =
      'The database to move to lacks the schema of this release. Run "storejobs migrate" on it first.';
    throw new StoreJobsError('schema_mismatch', message);
  });
  return settings;
}

class Move {
  constructor(
    private readonly parts: MoveParts,
    private readonly id: string,
    private readonly target: ConnectionSettings,
    private readonly options: Required<Omit<MoveOptions, 'to'>>,
  ) {}

  async run(): Promise<MoveReport> {
    const { database } = this.parts;
    const transaction = await openArrival(this.target, this.id, this.options.signal);
    let leaving: Leaving | undefined;
    let times = {};
    try {
      const place = {
        destination: transaction.address,
        destinationId: await transaction.call(databaseId, {}),
      };
      leaving = await this.settleEarlierMove(transaction, place.destinationId);
      if (leaving === undefined) {
        const move = randomUUID();
        const tenant = await database.call(beginMove, { id: this.id, move, ...place });
        if (tenant === null) return await refuseAbsent(database, this.id);
        leaving = { tenantId: this.id, tenant, move, ...place };
        times = await this.carry(transaction, leaving);
      }
    } finally {
      transaction.close();
    }
    await this.finish(leaving);
    return { destination: leaving.destination, ...times };
  }

  /** Undoes a move that was cut short before its store arrived. Gives one whose store has. */
  private async settleEarlierMove(transaction: LongTransaction, destinationId: string) {
    const { database } = this.parts;
    const earlier = await database.call(findDeparture, { id: this.id });
    if (earlier === null || earlier.state === 'copying') return undefined;
    if (earlier.destinationId !== destinationId) return refuseAbsent(database, this.id);
    if (earlier.state === 'moved' || (await transaction.call(hasArrived, { move: earlier.move })))
      return earlier;
    await database.call(unpauseStore, { ...earlier, giveUp: true });
    return undefined;
  }

  /** Copies the store and commits it in its new database. If that fails, the store goes on in the old one. */
  private async carry(transaction: LongTransaction, leaving: Leaving) {
    const { database, onArrival } = this.parts;
    const { signal, waitMs, onStage } = this.options;
    const pool = new Database(this.target, 1, () => {});
    const snapshots: Snapshot[] = [];
    const takeSnapshot = async () => {
      const snapshot = await Snapshot.take(database.settings, { id: this.id, no: leaving.tenant }, signal);
      snapshots.push(snapshot);
      await snapshot.transaction.call(showMoveRunning, leaving);
      return snapshot;
    };
    try {
      await this.refuseSameDatabase(transaction, leaving);
      onStage('copying');
      const first = await takeSnapshot();
      const arrival = await Arrival.begin(transaction, pool, first.header);
      const copier = new Copier(first, arrival, await readStoreTables(database));
      await copier.copyAll();
      await arrival.requireKeys();

      const pause = new Pause(database, leaving, signal);
      const standstill = await copyUntilPaused({ copier, pause, takeSnapshot, waitMs, onStage });
      const store = await arrival.finish(copier.snapshot.header, leaving.move);
      await onArrival?.(transaction, store);
      await this.commit(transaction, leaving);
      return standstill();
    } catch (error) {
      if (!(error instanceof UndecidedMove)) await this.undo(leaving, error);
      throw error;
    } finally {
      for (const snapshot of snapshots) snapshot.transaction.close();
      await pool.close(0);
    }
  }

  /** It goes by the note of this move, since a copy of a cluster has the id of its original. */
  private async refuseSameDatabase(transaction: LongTransaction, { move, destination }: Leaving) {
    if ((await transaction.call(findDeparture, { id: this.id }))?.move !== move) return;
    const message = `The store ${show(this.id)} is already in ${destination}. Name another database to move it to.`;
    throw new StoreJobsError('invalid_option', message);
  }

  /** If the answer to the commit is lost, it asks the new database what has happened. */
  private async commit(transaction: LongTransaction, { move }: Leaving): Promise<void> {
    try {
      await transaction.query('COMMIT');
    } catch (error) {
      transaction.close();
      let asking: LongTransaction | undefined;
      let isThere: boolean;
      try {
        asking = await openArrival(this.target, this.id, new AbortController().signal);
        isThere = await asking.call(hasArrived, { move });
      } catch (cause) {
        throw new UndecidedMove(this.id, cause);
      } finally {
        asking?.close();
      }
      if (!isThere) throw error;
    }
  }

  private async undo(leaving: Leaving, cause: unknown): Promise<void> {
    try {
      await this.parts.database.call(unpauseStore, { ...leaving, giveUp: true });
    } catch {
      throw new UndecidedMove(this.id, cause);
    }
  }

  /** Clears the old database of a store that has arrived. A failure here must not look like a failure to move. */
  private async finish({ tenant, move, destination }: Leaving): Promise<void> {
    const { database, onDeparture } = this.parts;
    try {
      await database.atomically(async (transaction) => {
        if (await transaction.call(finishMove, { move })) await onDeparture?.(transaction, destination);
      });
      this.options.onStage('cleaning');
      await purgeTenant(database, tenant);
    } catch (cause) {
      throw new StoreJobsError(
        'tenant_moved',
        `The store ${show(this.id)} has moved to ${destination}, so send its calls there. Deleting the old copy ` +
          `failed (${messageOf(cause)}). Run the move again to finish that.`,
        { cause },
      );
    }
  }
}

/** A move that could be neither finished nor undone. */
class UndecidedMove extends StoreJobsError {
  constructor(id: string, cause: unknown) {
    super(
      'database_unavailable',
      `The move lost touch with a database, and may have left the store ${show(id)} paused. Run it again.`,
      { cause },
    );
  }
}

/** Moves a live store to another database, or finishes a move that was cut short. */
export async function moveStore(parts: MoveParts, id: string, options: MoveOptions): Promise<MoveReport> {
  checkOptionNames(options, ['to', 'waitMs', 'signal', 'onStage']);
  if (!isTenantId(id)) throw unknownTenant(id);
  const { signal = new AbortController().signal, onStage = () => {} } = options;
  const waitMs = checkDuration('waitMs', options.waitMs ?? DEFAULT_WAIT_MS, 0, Infinity);
  return new Move(parts, id, await reach(options.to, parts.logger), { signal, waitMs, onStage }).run();
}

/** Gives up a store's unfinished move without asking the other database. Gives the move, if there was one. */
export async function abandonMove(database: Session, id: string): Promise<Departure | undefined> {
  const departure = await database.call(findDeparture, { id });
  if (departure === null || departure.state === 'moved') return undefined;
  if (await database.call(isMoveRunning, departure))
    throw new StoreJobsError(
      'tenant_moving',
      `The move of the store ${show(id)} is still running. Stop it first.`,
    );
  await database.call(unpauseStore, { ...departure, giveUp: true });
  return departure;
}
