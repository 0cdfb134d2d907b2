import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- How an integration fares in a store. There is a row only once it has had trouble; see worker/integration-holds.sql.
    CREATE TABLE storejobs.integration_holds (
      tenant        int NOT NULL,
      integration   int NOT NULL,
      -- Why its jobs are held and since when, or null. ended_at is when the last hold ended.
      reason        text,
      since         timestamptz,
      ended_at      timestamptz,
      -- The job whose error last showed the trouble.
      culprit       bigint,
      culprit_type  int,
      -- The different jobs that have failed in a row.
      failed_jobs   bigint[] NOT NULL DEFAULT '{}',
      -- How many probes there have been, when the next is due, the latest one, and the latest few.
      probes        int NOT NULL DEFAULT 0,
      probe_at      timestamptz,
      probe         bigint,
      probe_type    int,
      probed        bigint[] NOT NULL DEFAULT '{}',
      -- When the backlog began to come back after an outage, and how many jobs have started since.
      ramp_from     timestamptz,
      ramp_started  int NOT NULL DEFAULT 0,
      put_off_until timestamptz,
      PRIMARY KEY (tenant, integration)
    );

    CREATE INDEX job_types_by_integration ON storejobs.job_types (integration) WHERE integration IS NOT NULL;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP INDEX storejobs.job_types_by_integration;
    DROP TABLE storejobs.integration_holds CASCADE;
  `);
}
