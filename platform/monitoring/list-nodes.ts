import type { JobContext } from '../contract/job-context.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';

/** An in-process job on one node, over all the stores that it runs for. */
interface InProcessSummary {
  name: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  running: boolean;
  skips: number;
  error: string | null;
}

/** A started process. */
export interface NodeState {
  name: string;
  contexts: JobContext[];
  types: number;
  concurrency: number;
  busy: number;
  startedAt: Date;
  silentMs: number;
  alive: boolean;
  /** How many jobs wait to be taken back from it, if it is silent. */
  strandedJobs: number;
  inProcess: InProcessSummary[];
}

/** Every node that has not left or been given up, by name. */
export function listNodes(database: Queryable): Promise<NodeState[]> {
  return database.query<NodeState>(`
    WITH run AS MATERIALIZED (
      SELECT node, type, max(started_at) AS started_at, bool_or(finished_at IS NULL) AS running,
             sum(skips) AS skips, min(error) AS error
      FROM storejobs.in_process_runs
      GROUP BY node, type
    )
    SELECT name, contexts, cardinality(types) AS types, concurrency, busy, started_at AS "startedAt",
           date_part('epoch', now() - beat_at) * 1000 AS "silentMs",
           NOT gone AND beat_at + timeout >= now() AS alive,
           CASE WHEN gone OR beat_at + timeout < now()
             THEN (SELECT count(*)::int FROM storejobs.running WHERE node = n.id) ELSE 0 END AS "strandedJobs",
           to_json(ARRAY(
             SELECT json_build_object(
               'name', t.name, 'startedAt', ${routine('epoch_ms')}(run.started_at), 'running', running,
               'skips', skips, 'error', error
             )
             FROM run JOIN storejobs.job_types t ON t.no = run.type
             WHERE run.node = n.id
             ORDER BY t.name
           )) AS "inProcess"
    FROM storejobs.nodes n
    ORDER BY name, id`);
}

/** How many live nodes run queued jobs. */
export async function countJobServers(database: Queryable): Promise<number> {
  const [row] = await database.query<{ count: number }>(
    'SELECT count(*)::int FROM storejobs.nodes WHERE concurrency > 0 AND NOT gone AND beat_at + timeout >= now()',
  );
  return row!.count;
}
