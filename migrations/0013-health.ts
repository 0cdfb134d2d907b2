import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP INDEX storejobs.scheduled_put_off;
    ALTER TABLE storejobs.nodes DROP hung_on;
    DROP TABLE storejobs.dead_node_jobs, storejobs.dead_nodes, storejobs.late_alerts, storejobs.health_check,
      storejobs.concerns CASCADE;
  `);
}
