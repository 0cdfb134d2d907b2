// JavaScript, so that it starts without whatever loader the host uses for TypeScript.
import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, threadId, workerData } from 'node:worker_threads';
import { HangWatch } from './heartbeat-thread-watch.js';

/** How long the main thread gets to carry out each step, once it is hung. */
const LAST_WORDS_MS = 500;

/** @type {import('./heartbeat-thread.js').ThreadSettings} */
const settings = workerData;
const { statements, everyMs, patienceMs, longestBlockMs } = settings;
const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

/** @type {import('./heartbeat-thread.js').ThreadNews | undefined} */
let news;
let heardAt = 0;
/**
 * It is kept open, because the server may have no room for it by the time that it is needed.
 * @type {Promise<import('pg').Client> | undefined}
 */
let connecting;
let metSilence = false;

const watch = new HangWatch(settings, () => port.postMessage('ping'), giveUp);

port.on('message', (message) => {
  watch.mainThreadAnswered();
  if (message === 'pong') return;
  const isFirst = news === undefined;
  news = message;
  heardAt = performance.now();
  if (isFirst) void keepBeating();
});

// On Node 20 pg looks at Response to tell its runtime, and that would load all of fetch into this thread.
Reflect.deleteProperty(globalThis, 'Response');

async function connect() {
  // Not by `import`, which would also load a parser of CommonJS into this thread.
  /** @type {typeof import('pg')} */
  const pg = createRequire(import.meta.url)('pg');
  const { config, role } = news?.connection ?? {};
  const client = new pg.Client({ ...config, query_timeout: patienceMs });
  client.on('error', () => {});
  await client.connect();
  try {
    if (role !== undefined) await client.query(`SET ROLE ${pg.escapeIdentifier(role)}`);
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

/**
 * Tries twice, since the connection may have been lost while it was idle. A failure needs no report here: the main
 * thread meets it too, and logs it.
 * @param {string} sql
 * @param {unknown[]} values
 */
async function send(sql, values = []) {
  for (let tries = 0; tries < 2; tries += 1) {
    let client;
    try {
      client = await (connecting ??= connect());
      await client.query(sql, values);
      if (metSilence) port.postMessage('silence');
      metSilence = false;
      return;
    } catch (error) {
      connecting = undefined;
      if (client === undefined) return;
      client.connection.stream.destroy();
      metSilence ||= /** @type {Error} */ (error).message === 'Query read timeout';
    }
  }
}

/**
 * Interrupts the JavaScript that is running on the main thread, to have it call `HeartbeatThread`. This opens no
 * port. It does nothing while the main thread is in native code, or where Node has no inspector.
 * @param {import('./heartbeat-thread.js').Interrupt} interrupt
 */
async function interruptMainThread(interrupt) {
  try {
    const session = new (await import('node:inspector')).Session();
    session.connectToMainThread();
    const expression = `process.emit('${settings.interruptEvent}${threadId}', ${JSON.stringify(interrupt)})`;
    session.post('Runtime.evaluate', { expression });
    session.disconnect();
  } catch {
    // What must happen is done from this thread.
  }
  await sleep(LAST_WORDS_MS);
}

/** @param {{ node: number, id: number } | undefined} run The run that is to blame, if that is known. */
async function giveUp(run) {
  if (news === undefined) return;
  const { node, connection } = news;
  const job = run && (run.node === node ? run.id : 0);
  if (job !== undefined && connection) await send(statements.giveUp, [node, job]);
  await interruptMainThread({ step: 'report', node, job });
  if (!settings.exitWhenHung) return;
  await interruptMainThread({ step: 'exit' });
  try {
    writeSync(
      2,
      `storejobs is ending its process, which is blocked in native code${job ? ` by job ${job}` : ''}.\n`,
    );
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

/** While the main thread beats, this only makes sure of the connection. */
async function keepBeating() {
  while (news?.connection) {
    const silentMs = performance.now() - heardAt;
    const mustBeat = silentMs > everyMs * 1.5 && silentMs < longestBlockMs && !watch.isHung;
    await (mustBeat ? send(statements.beat, [news.node]) : send('SELECT 1'));
    await sleep(everyMs);
  }
}
