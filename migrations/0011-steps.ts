import type { Knex } from 'knex';
import { HOT_TABLE } from './0001-jobs.js';

/** 0.1.0 neither wakes a parked job nor undoes the steps of one that it cancels. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- "no" is the order in which a job began its steps, and "turn" the order in which it was given their outcomes.
    -- "round" counts how often a finished step has been done anew, and is part of its idempotency key.
    -- "undo" is null unless the step has one; then it is "pending", "done" or "failed".
    -- "asked" is what a wait is for. "data" is that of the event which answered it.
    -- "node" and "claim" are only for the note without a name; see workflows/steps/lingering.sql.
    CREATE TABLE storejobs.job_steps (
      tenant        int NOT NULL,
      no            int NOT NULL,
      job           bigint NOT NULL,
      started_at    timestamptz NOT NULL,
      ended_at      timestamptz,
      attempts      int NOT NULL,
      turn          int,
      round         int NOT NULL DEFAULT 0,
      name          text COLLATE "C" NOT NULL,
      kind          text NOT NULL,
      state         text NOT NULL,
      result        text,
      error         json,
      wake_at       timestamptz,
      undo          text,
      undo_attempts int,
      undo_ended_at timestamptz,
      asked         json,
      began_after   int,
      keys          uuid[],
      event         bigint,
      data          text,
      child         bigint,
      node          int,
      claim         bigint,
      PRIMARY KEY (tenant, job, name)
    );
    CREATE INDEX job_steps_events ON storejobs.job_steps (event, job, tenant) WHERE event IS NOT NULL;
    CREATE INDEX job_steps_children ON storejobs.job_steps (child) WHERE state = 'waiting' AND child IS NOT NULL;
    CREATE INDEX job_steps_approvals ON storejobs.job_steps (tenant, job, no) WHERE state = 'waiting' AND kind = 'approval';
    CREATE INDEX job_steps_failed_undos ON storejobs.job_steps (tenant, job) WHERE undo = 'failed';
    CREATE INDEX job_steps_watched ON storejobs.job_steps (node) WHERE claim IS NOT NULL;

    -- A job that is parked until something answers it is in awaiting, and run_at is when it gives up.
    CREATE INDEX awaiting_timeouts ON storejobs.awaiting (run_at) WHERE meta ->> 'parked' = 'answer';

    -- The newest job id at the time of publishing. An event counts for the jobs up to that one.
    ALTER TABLE storejobs.events ADD last_job bigint;

    -- The forms in which a store's jobs wait for events, without the values; see workflows/event-waits.sql. Events
    -- from "marked_from" on have their marks, and those are all that count for jobs from "covers_job" on.
    CREATE TABLE storejobs.wait_shapes (
      tenant      int NOT NULL,
      digest      text COLLATE "C" NOT NULL,
      exchange    text NOT NULL,
      pattern     text NOT NULL,
      headers     text[] NOT NULL,
      fields      text[] NOT NULL,
      types       int[] NOT NULL,
      used_at     timestamptz NOT NULL,
      marked_from bigint NOT NULL,
      covers_job  bigint NOT NULL,
      PRIMARY KEY (tenant, digest)
    );
    CREATE TABLE storejobs.event_marks (
      key      uuid NOT NULL,
      last_job bigint NOT NULL,
      event    bigint NOT NULL,
      tenant   int NOT NULL,
      PRIMARY KEY (tenant, key, last_job, event)
    );
    CREATE TABLE storejobs.event_waits (
      key    uuid NOT NULL,
      job    bigint NOT NULL,
      tenant int NOT NULL,
      no     int NOT NULL,
      PRIMARY KEY (tenant, key, job, no)
    ) ${HOT_TABLE};

    -- An attempt of a job with steps that has parked, failed or been cancelled.
    CREATE TYPE storejobs.step_ending AS (
      job storejobs.job, outcome text, until float8, started_at timestamptz, result text, error text, node int, claim bigint
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TYPE storejobs.step_ending CASCADE;
    DROP TABLE storejobs.event_waits, storejobs.event_marks, storejobs.wait_shapes, storejobs.job_steps CASCADE;
    ALTER TABLE storejobs.events DROP last_job;
    DROP INDEX storejobs.awaiting_timeouts;
  `);
}
