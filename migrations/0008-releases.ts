import type { Knex } from 'knex';

/** 0.1.0 keeps neither the order of commits nor keyed jobs apart, and replaces other releases' routines. */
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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('DROP TABLE storejobs.oldest_release, storejobs.routine_sets');
}
