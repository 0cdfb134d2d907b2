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

    -- schema_digests names each dataSchema that the type has had, oldest first. Its jobs with ids below check_below
    -- may have been stored under another schema than the one that they will run with.
    ALTER TABLE storejobs.job_types
      ADD schema_digests text[] NOT NULL DEFAULT '{}',
      ADD check_below    bigint NOT NULL DEFAULT 0;
    UPDATE storejobs.job_types
    SET schema_digests = ARRAY[md5(coalesce(data_schema::text, ''))],
        check_below = (SELECT last_value + 1 FROM storejobs.job_ids);

    -- The earlier job with the key that the newest must not overlap.
    ALTER TABLE storejobs.job_keys ADD ahead bigint;
    CREATE INDEX job_keys_ahead ON storejobs.job_keys (tenant, ahead) WHERE ahead IS NOT NULL;

    -- A job's place in line under its ordering key is the "turn" in its meta, or else its id. order_turns has the
    -- latest place that has had its turn, or null for its job's id.
    ALTER TABLE storejobs.order_turns ADD turn bigint;
    DROP INDEX storejobs.awaiting_order;
    CREATE INDEX awaiting_order ON storejobs.awaiting (tenant, order_key, coalesce((meta ->> 'turn')::bigint, id))
      WHERE order_key IS NOT NULL;

    -- Jobs that a transaction has scheduled under ordering keys get their places as it commits. That takes no lock.
    CREATE FUNCTION storejobs.join_line() RETURNS trigger LANGUAGE plpgsql
    SET search_path = storejobs, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
    BEGIN
      WITH place AS MATERIALIZED (
        SELECT (SELECT ctid FROM awaiting WHERE tenant = NEW.tenant AND id = job.id) AS at, nextval('job_ids') AS turn
        FROM unnest(NEW.ids) AS job(id)
      )
      UPDATE awaiting SET meta = meta || jsonb_build_object('turn', place.turn) FROM place WHERE ctid = place.at;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER join_line AFTER INSERT ON storejobs.follow_ups DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.kind = 'order' AND NEW.ids IS NOT NULL) EXECUTE FUNCTION storejobs.join_line();
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP FUNCTION storejobs.join_line CASCADE;
    DROP INDEX storejobs.awaiting_order;
    CREATE INDEX awaiting_order ON storejobs.awaiting (tenant, order_key, id) WHERE order_key IS NOT NULL;
    ALTER TABLE storejobs.order_turns DROP turn;
    ALTER TABLE storejobs.job_keys DROP ahead;
    ALTER TABLE storejobs.job_types DROP schema_digests, DROP check_below;
    DROP TABLE storejobs.oldest_release, storejobs.routine_sets;
  `);
}
