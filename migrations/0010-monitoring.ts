// Lookup fields, health and the admin's forms.
import type { Knex } from 'knex';
import { HOT_TABLE } from './0001-jobs.js';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.job_types ADD lookup_fields text[] NOT NULL DEFAULT '{}';

    -- The index of lookup fields. "hashes" stands for the store and each value; the values themselves are not kept.
    CREATE TABLE storejobs.job_lookups (
      job        bigint NOT NULL,
      created_at timestamptz NOT NULL,
      tenant     int NOT NULL,
      hashes     int[] NOT NULL,
      PRIMARY KEY (tenant, job)
    );
    -- Every search reads through the index's list of recent entries, so that is kept short (in kilobytes).
    CREATE INDEX job_lookups_by_hash ON storejobs.job_lookups USING gin (hashes) WITH (gin_pending_list_limit = 1024);

    -- Jobs whose row in job_lookups is yet to be written, or written again.
    CREATE TABLE storejobs.lookup_backlog (
      tenant int NOT NULL,
      jobs   bigint[] NOT NULL
    ) ${HOT_TABLE};
    ALTER TABLE storejobs.lookup_backlog ALTER jobs SET STORAGE EXTERNAL;
    CREATE INDEX lookup_backlog_by_tenant ON storejobs.lookup_backlog (tenant);

    -- Types whose lookup fields have changed, and whose earlier jobs are not yet in lookup_backlog.
    CREATE TABLE storejobs.lookup_changes (
      no   int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      type int NOT NULL
    );

    -- What was wrong in each store when it was last checked.
    CREATE TABLE storejobs.concerns (
      tenant int NOT NULL,
      type   int NOT NULL,
      kind   text NOT NULL,
      since  timestamptz,
      PRIMARY KEY (tenant, type, kind)
    );

    -- When any store was last checked. It has one row.
    CREATE TABLE storejobs.health_check (
      one        boolean PRIMARY KEY CHECK (one),
      checked_at timestamptz NOT NULL
    );
    INSERT INTO storejobs.health_check VALUES (true, '-infinity');

    -- The job types whose lateness has been alerted to. on_time_since is null while they are still late.
    CREATE TABLE storejobs.late_alerts (
      tenant        int NOT NULL,
      type          int NOT NULL,
      on_time_since timestamptz,
      PRIMARY KEY (tenant, type)
    );

    -- Only a job that has put itself off is in this.
    CREATE INDEX scheduled_put_off ON storejobs.scheduled (tenant, id) WHERE meta -> 'putOff' IS NOT NULL;

    -- Set by a node that has given itself up: the job that is blocking it past its timeout, or 0 for a run that has
    -- no stored job. The node's other jobs are not to blame.
    ALTER TABLE storejobs.nodes ADD hung_on bigint;

    -- Nodes that ended without leaving. "hung" says that a job blocked the node until it gave itself up.
    CREATE TABLE storejobs.dead_nodes (
      id          int PRIMARY KEY,
      name        text NOT NULL,
      contexts    text[] NOT NULL,
      started_at  timestamptz NOT NULL,
      beat_at     timestamptz NOT NULL,
      given_up_at timestamptz NOT NULL,
      hung        boolean NOT NULL
    );

    -- The jobs that they held. "outcome" is "returned" to the queue, or the state in which the job ended.
    CREATE TABLE storejobs.dead_node_jobs (
      node    int NOT NULL REFERENCES storejobs.dead_nodes ON DELETE CASCADE,
      tenant  int NOT NULL,
      job     bigint NOT NULL,
      type    int NOT NULL,
      outcome text NOT NULL,
      PRIMARY KEY (node, tenant, job)
    );

    -- A form that has been sent to the admin. "answer" is null until it has been dealt with, and is encrypted with a
    -- key that only the sender's browser has. "followed" is set once a form on the answering page has been sent.
    CREATE TABLE storejobs.sent_forms (
      id         text COLLATE "C" PRIMARY KEY,
      tenant     int NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(),
      followed   boolean NOT NULL DEFAULT false,
      answer     bytea
    );

    -- The jobs that a question in the admin has counted, so that its answer applies to no others. "subject" says what
    -- was asked.
    CREATE TABLE storejobs.counted_jobs (
      question   uuid NOT NULL,
      part       int NOT NULL,
      tenant     int NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(),
      subject    text NOT NULL,
      ids        bigint[] NOT NULL,
      PRIMARY KEY (question, part)
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.counted_jobs, storejobs.sent_forms;
    DROP INDEX storejobs.scheduled_put_off;
    ALTER TABLE storejobs.nodes DROP hung_on;
    DROP TABLE storejobs.dead_node_jobs, storejobs.dead_nodes, storejobs.late_alerts, storejobs.health_check,
      storejobs.concerns CASCADE;
    DROP TABLE storejobs.lookup_changes, storejobs.lookup_backlog, storejobs.job_lookups CASCADE;
    ALTER TABLE storejobs.job_types DROP lookup_fields;
  `);
}
