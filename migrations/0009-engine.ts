// The order of commits, keyed jobs, and large data.
import type { Knex } from 'knex';
import { HOT_TABLE } from './0001-jobs.js';

/** 0.1.0 keeps neither the order of commits nor keyed jobs apart, and it looks for a job's data in the job's own row. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- Follow-ups are read in the order written, from where the last pass got to.
    ALTER TABLE storejobs.follow_ups DROP CONSTRAINT follow_ups_pkey, ADD PRIMARY KEY (no, tenant);

    -- The earlier job with the key that the newest must not overlap.
    ALTER TABLE storejobs.job_keys ADD ahead bigint;
    CREATE INDEX job_keys_ahead ON storejobs.job_keys (tenant, ahead) WHERE ahead IS NOT NULL;

    -- A job's place in line under its ordering key is the "turn" in its meta, or else its id. order_turns has the
    -- latest place that has had its turn, and the lane in which its job waits to start. With the turn in its key, the
    -- newest version of a row is found without walking the older ones.
    ALTER TABLE storejobs.order_turns ADD turn bigint, ADD seen_to bigint, ADD seen pg_snapshot,
      ADD type int, ADD priority int;
    ALTER TABLE storejobs.order_turns ALTER turn TYPE bigint USING job,
      DROP CONSTRAINT order_turns_pkey, ADD PRIMARY KEY (tenant, key, turn), ${HOT_TABLE.replace('WITH', 'SET')};
    UPDATE storejobs.order_turns last SET type = holder.type, priority = holder.priority
    FROM (
      SELECT tenant, id, type, priority, meta FROM storejobs.ready
      UNION ALL SELECT tenant, id, type, priority, meta FROM storejobs.scheduled
      UNION ALL SELECT tenant, id, type, priority, meta FROM storejobs.running
    ) holder
    WHERE last.tenant = holder.tenant AND last.key = holder.meta ->> 'order' AND last.job = holder.id;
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
    FOR EACH ROW WHEN (NEW.kind = 'join') EXECUTE FUNCTION storejobs.join_line();

    -- Large data is written here once, and the row of its job or event has only its length. "id" is the job's id,
    -- or the event's with a minus; an event's row names the jobs that share it. "day" counts from 1970.
    CREATE TABLE storejobs.job_data (
      id     bigint NOT NULL,
      tenant int NOT NULL,
      day    int NOT NULL,
      jobs   bigint[],
      data   text NOT NULL,
      PRIMARY KEY (tenant, id, day)
    ) PARTITION BY LIST (day);
    ALTER TABLE storejobs.job_data ALTER data SET STORAGE MAIN;
    DO $$
    BEGIN
      ALTER TABLE storejobs.job_data ALTER data SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported THEN
      -- The server was built without lz4, and uses its slower default.
    END $$;
    -- Day 0 takes the data that outlives its day's partition, or whose day has none.
    CREATE TABLE storejobs.job_data_kept PARTITION OF storejobs.job_data FOR VALUES IN (0);

    -- The days that have a partition. Once a day is over, no job that was made on it has an id above last_job.
    CREATE TABLE storejobs.data_days (
      day      int PRIMARY KEY,
      last_job bigint
    );

    -- A claimed job whose data is sent after the list of jobs.
    CREATE TYPE storejobs.large_job AS (
      tenant int, id bigint, data_id bigint, created_at timestamptz, size int, is_apart boolean, has_parent boolean
    );
  `);
}

/** Data that has been stored apart is lost. */
export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.data_days, storejobs.job_data CASCADE;
    DROP TYPE storejobs.large_job CASCADE;
    DROP FUNCTION storejobs.join_line CASCADE;
    DROP INDEX storejobs.awaiting_order;
    CREATE INDEX awaiting_order ON storejobs.awaiting (tenant, order_key, id) WHERE order_key IS NOT NULL;
    ALTER TABLE storejobs.order_turns DROP turn, DROP seen_to, DROP seen, DROP type, DROP priority,
      ADD PRIMARY KEY (tenant, key);
    ALTER TABLE storejobs.job_keys DROP ahead;
    ALTER TABLE storejobs.follow_ups DROP CONSTRAINT follow_ups_pkey, ADD PRIMARY KEY (tenant, kind, no);
  `);
}
