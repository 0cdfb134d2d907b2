// The process that node-process.ts starts.
import { Socket } from 'node:net';
import knex from 'knex';
import pg from 'pg';
import { createPlatform } from '../../platform/index.js';
import { DATABASE_WAS_DOWN } from './exit-codes.js';

const { plugins: module, params, start, reportsErrors, viaStream, options } = JSON.parse(process.argv[2]);
const report = (event) => new Promise((resolve) => process.send({ ...event, at: Date.now() }, resolve));
const quiet = () => {};

function error({ err }, message) {
  if (reportsErrors && err)
    void report({ event: 'error', code: err.code, cause: `${message}: ${err.message}` });
}

function giveUp(reason) {
  if (reason.code !== 'database_unavailable') throw reason;
  process.exit(DATABASE_WAS_DOWN);
}

/** As a cloud connector sets Knex up: only its function knows the way to the database. */
function knexViaStream(url) {
  const { host, port, user, database } = new pg.Client(url);
  const stream = () => {
    const socket = new Socket();
    return Object.assign(socket, {
      connect: () => Socket.prototype.connect.call(socket, `${host}/.s.PGSQL.${port}`),
    });
  };
  return knex({ client: 'pg', connection: { host: '/nowhere', user, database, stream } });
}

const { plugins } = await import(module);
const platform = await createPlatform({
  logger: { debug: quiet, info: quiet, warn: quiet, error },
  ...options,
  ...(viaStream && { database: knexViaStream(options.database) }),
  plugins: plugins(report, params, () => platform),
}).catch(giveUp);

process.once('SIGTERM', () => void platform.stop());
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// The channel must not keep the process alive: it has to exit by itself once the platform has stopped.
process.channel.unref();

await platform.start(start).catch(giveUp);
process.send('up');
