import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- For a planned due time that goes by a zone's clock: the release of the zone rules that gave it, and the
    -- zone's offset just before it by those rules. The rows that are already there get '', which sorts before
    -- every release, without being rewritten.
    ALTER TABLE storejobs.schedules ADD zone_rules text COLLATE "C" DEFAULT '', ADD zone_offset_ms int;
    ALTER TABLE storejobs.schedules ALTER zone_rules DROP DEFAULT;
    CREATE INDEX schedules_zone_rules ON storejobs.schedules (type, zone_rules)
      WHERE planned AND zone_rules IS NOT NULL;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('ALTER TABLE storejobs.schedules DROP zone_rules, DROP zone_offset_ms');
}
