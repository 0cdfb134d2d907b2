// What a test database has that a real one lacks: a clock that the test moves, and a gate in front of claims.
// Both are made of SQL in that database alone, so the product has no test mode.
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';

const CLOCK_FUNCTIONS = ['now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp'];

/** The test clock. A routine expects the time to stand still, so the first reading serves the whole statement. */
const CLOCK = `
  CREATE SCHEMA storejobs_test;
  CREATE TABLE storejobs_test.controls (at timestamptz NOT NULL, open boolean NOT NULL);
  INSERT INTO storejobs_test.controls VALUES ('epoch', false);

  CREATE FUNCTION storejobs_test.clock() RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
  BEGIN
    IF current_setting('storejobs_test.read_at', true) IS DISTINCT FROM real_statement_timestamp()::text THEN
      PERFORM set_config('storejobs_test.read_at', real_statement_timestamp()::text, true),
              set_config('storejobs_test.time', to_json(at) #>> '{}', true)
      FROM storejobs_test.controls;
    END IF;
    RETURN current_setting('storejobs_test.time');
  END $$;`;

/** Makes a built-in time function read the test clock. Each database has its own catalogue, so no other is affected. */
function replaceFunction(name: string): string {
  return `
    ALTER FUNCTION pg_catalog.${name}() RENAME TO real_${name};
    CREATE FUNCTION pg_catalog.${name}() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT storejobs_test.clock()';`;
}

/** Makes claims take nothing while the gate is shut, except where `request` waits: its caller cannot also drain. */
const GATE = `
  ALTER FUNCTION ${routine('claim')} RENAME TO ungated_claim;
  CREATE FUNCTION ${routine('claim')}(
    p_node int, p_claim bigint,
    p_tenants int[], p_types int[], p_priorities int[], p_from bigint[], p_counts int[]
  ) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT storejobs.ungated_claim(p_node, p_claim, p_tenants, p_types, p_priorities, p_from, ARRAY(
      SELECT CASE WHEN (SELECT open FROM storejobs_test.controls FOR SHARE) OR EXISTS (
        SELECT FROM storejobs.ready r
        WHERE (r.tenant, r.type, r.priority) = (lane.tenant, lane.type, lane.priority) AND r.meta ? 'reply'
      ) THEN wanted ELSE 0 END
      FROM unnest(p_tenants, p_types, p_priorities, p_counts) AS lane(tenant, type, priority, wanted)
    ))
  $$;

  CREATE TABLE storejobs_test.starts (no bigserial, tenant int, type int, id bigint);
  CREATE FUNCTION storejobs_test.note_starts() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO storejobs_test.starts (tenant, type, id) SELECT tenant, type, id FROM started ORDER BY id;
    RETURN NULL;
  END $$;
  CREATE TRIGGER note_starts AFTER INSERT ON storejobs.running REFERENCING NEW TABLE AS started
  FOR EACH STATEMENT EXECUTE FUNCTION storejobs_test.note_starts();`;

/** Turns off history's daily partitions, since a test's days pass in milliseconds. The catch-all one is used. */
const NO_PARTITIONS = `
  CREATE OR REPLACE FUNCTION ${routine('add_history_partitions')}(p_days int, p_span int DEFAULT 1) RETURNS void LANGUAGE sql AS '';
  CREATE OR REPLACE FUNCTION ${routine('add_data_partitions')}(p_days int) RETURNS void LANGUAGE sql AS ''`;

/** Stops an empty database's clock. */
export async function installClock(database: Queryable): Promise<void> {
  await database.query(CLOCK + CLOCK_FUNCTIONS.map(replaceFunction).join(''));
}

/** Keeps a migrated database's jobs from starting while the gate is shut, and notes those that start. */
export async function installGate(database: Queryable): Promise<void> {
  await database.query(GATE + NO_PARTITIONS);
}

/** Sets the clock for the first time. The admin's summaries begin there, or they would catch up from 1970. */
export async function startClock(database: Queryable, epochMs: number): Promise<void> {
  await setClock(database, epochMs);
  await database.query('UPDATE storejobs.roll_up SET until = now()');
}

/** Moves the test clock. Nodes get endless timeouts, so that the leap does not make them look dead. */
export async function setClock(database: Queryable, epochMs: number): Promise<void> {
  await database.query(
    `WITH kept_alive AS (UPDATE storejobs.nodes SET timeout = '10000 years' WHERE timeout <> '10000 years')
     UPDATE storejobs_test.controls SET at = $1`,
    [new Date(epochMs).toISOString()],
  );
}

/** Lets jobs start, and forgets those that have started so far. */
export async function openGate(database: Queryable): Promise<void> {
  await database.query('DELETE FROM storejobs_test.starts; UPDATE storejobs_test.controls SET open = true');
}

/** Keeps further jobs from starting, once the claims that are under way have ended. */
export async function shutGate(database: Queryable): Promise<void> {
  await database.query('UPDATE storejobs_test.controls SET open = false');
}
