import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- A job's own version is in its meta, and is left out if it is 1.
    ALTER TABLE storejobs.job_types ADD data_version int NOT NULL DEFAULT 1;
    ALTER TABLE storejobs.schedules ADD data_version int NOT NULL DEFAULT 1;

    -- By type number, the versions above 1 of the plugins that a node runs. Null if there is none.
    ALTER TABLE storejobs.nodes ADD data_versions jsonb;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.job_types DROP data_version;
    ALTER TABLE storejobs.schedules DROP data_version;
    ALTER TABLE storejobs.nodes DROP data_versions;
  `);
}
