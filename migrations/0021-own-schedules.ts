import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- A named schedule that a person or a token added has an owner, 'store' or 'operator', and the name that they gave it.
    ALTER TABLE storejobs.schedules ADD owner text, ADD label text;

    -- Null if the plugin states none.
    ALTER TABLE storejobs.job_types ADD min_interval_ms float8;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.schedules DROP owner, DROP label;
    ALTER TABLE storejobs.job_types DROP min_interval_ms;
  `);
}
