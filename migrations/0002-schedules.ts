import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- One row for each store and schedule. A plugin's own schedule has its type ID as its id, and its
    -- default in job_types; a schedule added by code has its default in base. A store's choice is override.
    -- If planned, due_at is the next occurrence. If not, the next occurrence is the first after due_at.
    CREATE TABLE storejobs.schedules (
      tenant          int NOT NULL,
      type            int NOT NULL,
      id              text COLLATE "C" NOT NULL,
      base            jsonb,
      override        jsonb,
      data            text NOT NULL DEFAULT '{}',
      paused_until    timestamptz,
      revision        int NOT NULL DEFAULT 0,
      triggers        int NOT NULL DEFAULT 0,
      triggered_at    timestamptz,
      due_at          timestamptz,
      planned         boolean NOT NULL DEFAULT false,
      last_job        bigint,
      last_run_at     timestamptz,
      skips           int NOT NULL DEFAULT 0,
      last_skipped_at timestamptz,
      last_skip_cause text,
      alerted_for     timestamptz,
      error           text,
      PRIMARY KEY (tenant, id)
    ) WITH (autovacuum_vacuum_scale_factor = 0.05);
    CREATE INDEX schedules_due ON storejobs.schedules (type, due_at);

    -- When a process last vouched for the version of a plugin that job_types holds.
    CREATE TABLE storejobs.registrations (
      type       int PRIMARY KEY,
      renewed_at timestamptz NOT NULL
    );

    CREATE TABLE storejobs.in_process_runs (
      node        int NOT NULL REFERENCES storejobs.nodes ON DELETE CASCADE,
      tenant      int NOT NULL,
      type        int NOT NULL,
      started_at  timestamptz NOT NULL,
      finished_at timestamptz,
      skips       int NOT NULL,
      error       text,
      PRIMARY KEY (tenant, type, node)
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(
    'DROP TABLE storejobs.in_process_runs, storejobs.registrations, storejobs.schedules CASCADE',
  );
}
