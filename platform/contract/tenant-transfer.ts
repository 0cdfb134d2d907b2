import type { Readable } from 'node:stream';
import type { Knex } from 'knex';
import type { Tenant } from './tenant.js';

/** What a move is doing. The store's calls are refused during `pausing`. From `cleaning` on, the new database has it. */
export type MoveStage = 'copying' | 'waiting' | 'pausing' | 'cleaning';

/** Where to move a store, and how. */
export interface MoveOptions {
  /** The other database: a PostgreSQL URL or a Knex instance. It must have this release's schema. */
  to: string | Knex;
  /** How long to wait for running jobs and open transactions, before rejecting with `tenant_busy`. A minute by default. */
  waitMs?: number;
  /** Stops the move, and leaves the store here unless it has already arrived. */
  signal?: AbortSignal;
  onStage?: (stage: MoveStage) => void;
}

/** How a move went. One that only finished an earlier move has no times. */
export interface MoveReport {
  /** The new database, as `host:port/name`. */
  readonly destination: string;
  /** For how long the store's calls were refused in all, before the new database had it. */
  readonly pauseMs?: number;
  /** For how long none of its jobs started: each pause, and the wait for running jobs before it. */
  readonly heldMs?: number;
}

/** Takes stores from one database to another. */
export interface TenantTransfers {
  /** One snapshot of everything that the store has. The store goes on working meanwhile. */
  export(id: string): Readable;
  /** Adds the store in an export, suspended. It is added whole or not at all. */
  import(stream: AsyncIterable<Uint8Array | string>): Promise<Tenant>;
  /** Moves a live store, with a short pause. After a crash, call it again. */
  move(id: string, options: MoveOptions): Promise<MoveReport>;
}
