import type { Knex } from 'knex';

/** 0.1.0 replaces other releases' routines. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- One row for each release whose routines are installed. Their names end with its checksum.
    CREATE TABLE storejobs.routine_sets (
      checksum text PRIMARY KEY,
      used_at  timestamptz NOT NULL DEFAULT now()
    );
    COMMENT ON TABLE storejobs.migrations IS NULL;

    -- One row: the latest migration that a release must have to work on this database.
    CREATE TABLE storejobs.oldest_release (
      migration text PRIMARY KEY,
      version   text NOT NULL
    );

    -- schema_digests names each dataSchema that the type has had, oldest first. Its jobs with ids below check_below
    -- may have been stored under another schema than the one that they will run with.
    ALTER TABLE storejobs.job_types
      ADD schema_digests text[] NOT NULL DEFAULT '{}',
      ADD check_below    bigint NOT NULL DEFAULT 0;
    UPDATE storejobs.job_types
    SET schema_digests = ARRAY[md5(coalesce(data_schema::text, ''))],
        check_below = (SELECT last_value + 1 FROM storejobs.job_ids);
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.job_types DROP schema_digests, DROP check_below;
    DROP TABLE storejobs.oldest_release, storejobs.routine_sets;
  `);
}
