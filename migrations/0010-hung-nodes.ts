import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- Set by a node that has given itself up: the job that is blocking it past its timeout, or 0 for a run that has
    -- no stored job. The node's other jobs are not to blame.
    ALTER TABLE storejobs.nodes ADD hung_on bigint;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('ALTER TABLE storejobs.nodes DROP hung_on');
}
