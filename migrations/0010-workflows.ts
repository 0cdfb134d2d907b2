import type { Knex } from 'knex';
import { HOT_TABLE } from './0001-jobs.js';

/** 0.1.0 keeps neither the order of commits nor keyed jobs apart. */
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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP FUNCTION storejobs.join_line CASCADE;
    DROP INDEX storejobs.awaiting_order;
    CREATE INDEX awaiting_order ON storejobs.awaiting (tenant, order_key, id) WHERE order_key IS NOT NULL;
    ALTER TABLE storejobs.order_turns DROP turn, DROP seen_to, DROP seen, DROP type, DROP priority,
      ADD PRIMARY KEY (tenant, key);
    ALTER TABLE storejobs.job_keys DROP ahead;
    ALTER TABLE storejobs.follow_ups DROP CONSTRAINT follow_ups_pkey, ADD PRIMARY KEY (tenant, kind, no);
  `);
}
