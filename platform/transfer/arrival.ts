import type pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';
import type { Tenant } from '../contract/tenant.js';
import type { ConnectionSettings } from '../database/connection-settings.js';
import { isLockTimeout } from '../database/database-errors.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';
import { addPastPartition } from '../maintenance/partitions.js';
import { show } from '../support/text.js';
import { asJsonArray } from './lines.js';
import { LongTransaction } from './long-transaction.js';
import { Renumbering } from './renumbering.js';
import type { SnapshotHeader } from './snapshot.js';
import { givenRows, keyColumns, NUMBERED, type StoreTable, withGivenKey } from './store-tables.js';

const lockArrival = defineRoutine('lock_arrival', { id: 'text' }).returningNothing();
const beginArrival = defineRoutine('begin_arrival', { id: 'text' }).returning<number | null>();
const missingKey = defineRoutine('missing_key', { tenant: 'int' }).returning<string | null>();
const declareExchanges = `SELECT ${routine('declare_exchanges')}($1) ->> 'name' AS clash`;
const finishArrival = defineRoutine('finish_arrival', {
  tenant: 'int',
  store: 'json',
  sequences: 'json',
  countedUntil: 'timestamptz',
  move: 'uuid?',
}).returning<Tenant>();

/** Writes something more in the transaction that adds a store, such as an audit entry. */
export type OnArrival = (transaction: Queryable, store: Tenant) => Promise<void>;

function conflict(problem: string): StoreJobsError {
  return new StoreJobsError('import_conflict', `${problem} The store has not been added.`);
}

function idTaken(id: string): StoreJobsError {
  return new StoreJobsError(
    'tenant_exists',
    `The database that is to take the store already has one with the id ${show(id)}, so nothing was added. ` +
      'Choose another database, or remove that store if its data is not needed.',
  );
}

/** Opens the transaction that is to bring a store, once no other one is doing so. */
export async function openArrival(settings: ConnectionSettings, id: string, signal: AbortSignal) {
  const transaction = await LongTransaction.begin(settings, 'write', signal);
  try {
    // The statistics know nothing of the rows that this transaction adds.
    await transaction.query('SET LOCAL enable_seqscan = off');
    await transaction.call(lockArrival, { id });
    return transaction;
  } catch (error) {
    transaction.close();
    if (!isLockTimeout(error)) throw error;
    const message = `Another import or move is bringing the store ${show(id)}. Wait for it to end, or stop it.`;
    throw new StoreJobsError('tenant_moving', message);
  }
}

/** Writes a store's rows into its new database. It is one transaction, so nothing there sees a part of the store. */
export class Arrival {
  readonly renumbering: Renumbering;

  private constructor(
    private readonly transaction: LongTransaction,
    private readonly tenant: number,
  ) {
    this.renumbering = new Renumbering(transaction);
  }

  /** `pool` is on the same database. Partitions are made through it, so that their locks are soon let go. */
  static async begin(transaction: LongTransaction, pool: Session, header: SnapshotHeader): Promise<Arrival> {
    const tenant = await transaction.call(beginArrival, { id: header.store.id });
    if (tenant === null) throw idTaken(header.store.id);
    for (const day of header.busyDays) await pool.call(addPastPartition, { day });
    const arrival = new Arrival(transaction, tenant);
    await arrival.renumbering.learn(header);
    return arrival;
  }

  /** Adds rows from a block of JSON lines. */
  async add(table: StoreTable, lines: Buffer): Promise<void> {
    const values = new Map([
      ['tenant', `${this.tenant}`],
      ...Object.entries(table.set ?? {}),
      ...table.columns.map((column) => [column.name, this.renumbering.valueOf(column)] as const),
    ]);
    const numbered = table.columns.filter(({ name }) => name in NUMBERED);
    const returned = ['tenant', ...numbered.map(({ name }) => name), ...(table.hasJobs ? ['id'] : [])];
    const answers = numbered.map(({ name, type }) => {
      const numbers = type.endsWith('[]') ? `unnest(${name})` : name;
      return `to_json(ARRAY(SELECT DISTINCT ${numbers} FROM added)) AS ${name}`;
    });
    if (table.hasJobs)
      answers.push(
        `(SELECT ${routine('index_later')}(array_agg(tenant), array_agg(type), array_agg(id)) FROM added)`,
      );

    const [used] = await this.transaction
      .query<Record<string, number[]>>(
        `WITH added AS (
           INSERT INTO storejobs.${table.name} ("${[...values.keys()].join('", "')}") OVERRIDING SYSTEM VALUE
           SELECT ${[...values.values()].join(', ')} FROM ${givenRows('$1', table.columns)}
           RETURNING ${returned.join(', ')}
         )
         SELECT ${answers.join(', ')}`,
        [asJsonArray(lines)],
      )
      .catch((error: unknown) => Promise.reject(explainClash(error)));
    for (const { name } of numbered) this.renumbering.noteUse(name, used![name]!);
  }

  /** Takes out the rows that have been added to a table: all, or those with these keys. */
  async remove(table: StoreTable, keys?: readonly string[]): Promise<void> {
    const name = `storejobs.${table.name}`;
    if (keys === undefined) {
      await this.transaction.query(`DELETE FROM ${name} WHERE tenant = ${this.tenant}`);
      return;
    }
    // A ctid names a row only within one partition. "IS TRUE" has the planner hash the pairs instead of joining them.
    await this.transaction.query(
      `WITH found AS MATERIALIZED (
         SELECT old.* FROM ${givenRows('$1', keyColumns(table))}, LATERAL (
           SELECT tableoid AS part, ctid AS at FROM ${name} t
           WHERE ${withGivenKey(table, this.tenant, (column) => this.renumbering.valueOf(column))}
         ) old
       )
       DELETE FROM ${name}
       WHERE ctid = ANY (ARRAY(SELECT at FROM found)) AND ((tableoid, ctid) IN (TABLE found)) IS TRUE`,
      [`[${keys.join()}]`],
    );
  }

  /** Refuses a store whose secrets the job servers here could not open. */
  async requireKeys(): Promise<void> {
    if ((await this.transaction.call(missingKey, { tenant: this.tenant })) === null) return;
    throw new StoreJobsError(
      'wrong_encryption_key',
      "No job server on the other database has the key to the store's secrets. Add it to their " +
        '"encryptionKeys", and try again.',
    );
  }

  /** Gives the store its id. It is suspended unless a move brings it. The transaction is left to be committed. */
  async finish(header: SnapshotHeader, move?: string): Promise<Tenant> {
    const { transaction, tenant } = this;
    const { store, sequences, countedUntil, exchanges } = header;
    if (!(await this.renumbering.adopt(header)))
      throw conflict(
        "One of the store's job types or integrations has just been registered here. Try again.",
      );
    if (exchanges.length > 0) {
      const [row] = await transaction.query<{ clash: string | null }>(declareExchanges, [
        JSON.stringify(exchanges),
      ]);
      if (row!.clash !== null)
        throw conflict(`The store waits on the exchange ${show(row!.clash)}, which is of another kind here.`);
    }
    return transaction
      .call(finishArrival, { tenant, store, sequences, countedUntil, move })
      .catch((error: pg.DatabaseError) =>
        Promise.reject(error.constraint === 'tenants_id_key' ? idTaken(store.id) : error),
      );
  }
}

/** Users' names and tokens are unique in a whole database. */
function explainClash(error: unknown): unknown {
  const { constraint, detail = '' } = error as pg.DatabaseError;
  if (constraint === 'api_tokens_secret_hash_key')
    return conflict("One of the store's API tokens belongs to another store in the new database. Revoke it.");
  if (constraint !== 'users_login_key') return error;
  const name = /\(login\)=\((.*)\)/.exec(detail)?.[1];
  return conflict(
    `The new database already has a user named ${show(name)}. Remove one of the two with "storejobs users remove", ` +
      'add them under another name with "storejobs users add", and try again. An export that is already made keeps ' +
      "its users, so make a new one or remove the new database's user.",
  );
}
