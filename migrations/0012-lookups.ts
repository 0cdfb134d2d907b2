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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.lookup_changes, storejobs.lookup_backlog, storejobs.job_lookups CASCADE;
    ALTER TABLE storejobs.job_types DROP lookup_fields;
  `);
}
