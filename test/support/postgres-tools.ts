import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findPrograms } from '../../platform/host/private-database/programs.js';

/** Runs one of PostgreSQL's programs, from the installation that runs the test clusters, and gives its output. */
export async function runTool(name, ...args) {
  const { postgres } = await findPrograms();
  return (await promisify(execFile)(join(dirname(postgres), name), args, { maxBuffer: Infinity })).stdout;
}

/** Runs a statement on a connection of its own, so that no earlier fault can get in its way. */
export async function queryOnce(url, text, values?) {
  const client = new pg.Client({ connectionString: url, application_name: 'observer' });
  client.on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
