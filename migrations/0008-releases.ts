// Releases side by side: their routines, and which versions of schemas, zone rules and data they have.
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

    -- For a planned due time that goes by a zone's clock: the release of the zone rules that gave it, and the
    -- zone's offset just before it by those rules. The rows that are already there get '', which sorts before
    -- every release, without being rewritten.
    ALTER TABLE storejobs.schedules ADD zone_rules text COLLATE "C" DEFAULT '', ADD zone_offset_ms int;
    ALTER TABLE storejobs.schedules ALTER zone_rules DROP DEFAULT;
    -- What the store's clock showed at its last occurrence, as the milliseconds at which a clock in UTC would show it.
    ALTER TABLE storejobs.schedules ADD last_wall_time float8;
    -- What it takes to follow a change of the store's zone; see schedules/spans.sql. A queued schedule has one span, from
    -- the change until a scheduler has come. One that runs in process has those of its last two days.
    ALTER TABLE storejobs.schedules ADD past_spans jsonb;
    CREATE INDEX schedules_zone_rules ON storejobs.schedules (type, zone_rules)
      WHERE planned AND zone_rules IS NOT NULL;

    -- A job's own version is in its meta, and is left out if it is 1.
    ALTER TABLE storejobs.job_types ADD data_version int NOT NULL DEFAULT 1;
    ALTER TABLE storejobs.schedules ADD data_version int NOT NULL DEFAULT 1;

    -- By type number, the versions above 1 of the plugins that a node runs. Null if there is none.
    ALTER TABLE storejobs.nodes ADD data_versions jsonb;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.nodes DROP data_versions;
    ALTER TABLE storejobs.schedules DROP zone_rules, DROP zone_offset_ms, DROP last_wall_time, DROP past_spans,
      DROP data_version;
    ALTER TABLE storejobs.job_types DROP schema_digests, DROP check_below, DROP data_version;
    DROP TABLE storejobs.oldest_release, storejobs.routine_sets;
  `);
}
