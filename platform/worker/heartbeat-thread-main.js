// JavaScript, so that it starts without whatever loader the host uses for TypeScript.
import { parentPort, workerData } from 'node:worker_threads';

/** @type {import('./heartbeat-thread.js').ThreadSettings} */
const { statement, everyMs, longestBlockMs } = workerData;

/** @type {import('./heartbeat-thread.js').ThreadNews | undefined} */
let news;
let heardAt = 0;

parentPort?.on('message', (message) => {
  news = message;
  heardAt = performance.now();
});

/** @param {import('./heartbeat-thread.js').ThreadNews} news */
async function beat({ node, connection }) {
  const { default: pg } = await import('pg');
  const client = new pg.Client({ ...connection, connectionTimeoutMillis: 10_000, query_timeout: 10_000 });
  client.on('error', () => {});
  try {
    await client.connect();
    await client.query(statement, [node]);
  } finally {
    await client.end();
  }
}

setInterval(() => {
  const silentMs = performance.now() - heardAt;
  // A failure needs no report here: the main thread meets it too, and logs it.
  if (news && silentMs > everyMs * 1.5 && silentMs < longestBlockMs) beat(news).catch(() => {});
}, everyMs);
