import type pg from 'pg';
import { answerWithin, CONNECT_TIMEOUT_MS } from './connection.js';

const IS_CROWDED = `
  SELECT count(*) > 0.8 * current_setting('max_connections')::int
      OR count(*) FILTER (WHERE datname = current_database())
           > 0.8 * (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database())
      OR count(*) FILTER (WHERE usename = session_user)
           > 0.8 * (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user) AS crowded
  FROM pg_stat_activity WHERE datid IS NOT NULL`;

/** Whether four fifths of the connections that the server, the database or the role may have are in use. */
export async function isCrowded(client: pg.Client): Promise<boolean> {
  const { rows } = await answerWithin(client, CONNECT_TIMEOUT_MS, client.query(IS_CROWDED));
  return (rows as { crowded: boolean | null }[])[0]!.crowded === true;
}
