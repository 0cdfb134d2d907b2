import type { Knex } from 'knex';
import { HOT_TABLE, JOB_COLUMNS } from './0001-jobs.js';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- Jobs that wait for something other than time: a parent job or batch, their turn under an ordering key,
    -- or a check that their key is still theirs. Jobs and batches take their ids from one sequence.
    CREATE TABLE storejobs.awaiting (
      ${JOB_COLUMNS},
      parent        bigint,
      order_key     text COLLATE "C",
      key_unchecked boolean NOT NULL,
      PRIMARY KEY (tenant, id)
    ) ${HOT_TABLE};
    CREATE INDEX awaiting_parent ON storejobs.awaiting (parent, id) WHERE parent IS NOT NULL;
    CREATE INDEX awaiting_order ON storejobs.awaiting (tenant, order_key, id) WHERE order_key IS NOT NULL;

    -- What must be looked at because something was committed. See routines/follow-ups.sql.
    CREATE TABLE storejobs.follow_ups (
      tenant int NOT NULL,
      kind   text COLLATE "C" NOT NULL,
      no     bigint GENERATED ALWAYS AS IDENTITY,
      ids    bigint[],
      keys   text[],
      counts int[],
      PRIMARY KEY (tenant, kind, no)
    ) ${HOT_TABLE};

    CREATE TYPE storejobs.ending AS (tenant int, id bigint, state text, meta jsonb);

    CREATE TABLE storejobs.continuations (
      tenant int NOT NULL,
      parent bigint NOT NULL,
      job    bigint NOT NULL,
      PRIMARY KEY (tenant, parent, job)
    );

    CREATE TABLE storejobs.batches (
      tenant       int NOT NULL,
      id           bigint NOT NULL,
      name         text,
      created_at   timestamptz NOT NULL DEFAULT now(),
      finished_at  timestamptz,
      total        int NOT NULL,
      succeeded    int NOT NULL DEFAULT 0,
      failed       int NOT NULL DEFAULT 0,
      cancelled    int NOT NULL DEFAULT 0,
      cancel_asked boolean NOT NULL DEFAULT false,
      meta         jsonb,
      -- Set while the batch waits for it.
      parent       bigint,
      PRIMARY KEY (tenant, id)
    ) WITH (fillfactor = 80);
    CREATE INDEX batches_parent ON storejobs.batches (parent) WHERE parent IS NOT NULL;

    CREATE TABLE storejobs.batch_members (
      tenant int NOT NULL,
      batch  bigint NOT NULL,
      job    bigint NOT NULL,
      PRIMARY KEY (tenant, batch, job)
    );

    -- The newest job that was given each key. It holds the key for as long as it waits.
    CREATE TABLE storejobs.job_keys (
      tenant   int NOT NULL,
      type     int NOT NULL,
      key      text COLLATE "C" NOT NULL,
      job      bigint,
      priority int,
      used_at  timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (tenant, type, key)
    ) WITH (fillfactor = 80);

    -- The job that last got its turn under each ordering key.
    CREATE TABLE storejobs.order_turns (
      tenant  int NOT NULL,
      key     text COLLATE "C" NOT NULL,
      job     bigint NOT NULL,
      used_at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (tenant, key)
    ) WITH (fillfactor = 80);

    -- How many jobs of a rate-limited type a store has started, and until when they count.
    CREATE TABLE storejobs.rate_starts (
      tenant       int NOT NULL,
      type         int NOT NULL,
      counts_until timestamptz NOT NULL,
      jobs         int NOT NULL
    ) ${HOT_TABLE};
    CREATE INDEX rate_starts_by_lane ON storejobs.rate_starts (tenant, type, counts_until);

    CREATE TABLE storejobs.job_progress (
      tenant   int NOT NULL,
      job      bigint NOT NULL,
      progress json NOT NULL,
      PRIMARY KEY (tenant, job)
    );

    -- Apart from progress, because a job's own transaction may hold this row.
    CREATE TABLE storejobs.job_checkpoints (
      tenant     int NOT NULL,
      job        bigint NOT NULL,
      checkpoint text NOT NULL,
      PRIMARY KEY (tenant, job)
    );

    CREATE TABLE storejobs.job_logs (
      tenant  int NOT NULL,
      job     bigint NOT NULL,
      no      bigint GENERATED ALWAYS AS IDENTITY,
      attempt int NOT NULL,
      at      timestamptz NOT NULL DEFAULT now(),
      message text NOT NULL,
      PRIMARY KEY (tenant, job, no)
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.job_logs, storejobs.job_checkpoints, storejobs.job_progress, storejobs.rate_starts,
      storejobs.order_turns, storejobs.job_keys, storejobs.batch_members, storejobs.batches,
      storejobs.continuations, storejobs.follow_ups, storejobs.awaiting CASCADE;
    DROP TYPE storejobs.ending CASCADE;
  `);
}
