import type { Knex } from 'knex';

/** 0.1.0 would go on running the jobs of a store that is being moved. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- No job of the store is claimed before this time. A move renews it while it waits for running jobs to end.
    ALTER TABLE storejobs.tenants ADD held_until timestamptz;

    -- The stores that are leaving this database, or have left. "state" is "copying", "paused" or "moved". In the last
    -- two the store's row has no id, so no call finds it. "destination" is for people, and "destination_id" tells one
    -- database from another. "token_hashes" lets the API tell the store's callers why they are refused.
    CREATE TABLE storejobs.departures (
      store_id       text COLLATE "C" PRIMARY KEY,
      store_no       int NOT NULL,
      move           uuid NOT NULL UNIQUE,
      state          text NOT NULL,
      since          timestamptz NOT NULL DEFAULT now(),
      destination    text NOT NULL,
      destination_id text NOT NULL,
      was_suspended  boolean,
      token_hashes   text[] NOT NULL DEFAULT '{}'
    );
    CREATE INDEX departures_paused ON storejobs.departures (store_no) WHERE state = 'paused';
    CREATE INDEX departures_by_token ON storejobs.departures USING gin (token_hashes);

    -- The moves that have brought a store here. Committing this row is what decides a move.
    CREATE TABLE storejobs.arrivals (
      move uuid PRIMARY KEY,
      at   timestamptz NOT NULL DEFAULT now()
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.arrivals, storejobs.departures CASCADE;
    ALTER TABLE storejobs.tenants DROP held_until;
  `);
}
