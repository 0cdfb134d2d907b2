import assert from 'node:assert/strict';
import pg from 'pg';
import { CHANNEL } from '../../platform/database/hints.js';
import { Listener } from '../../platform/database/listener.js';
import { endsWithin } from '../../platform/support/time.js';
import { newDatabase } from '../support/cluster.js';
import { memoryLogger } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

describe('the listening connection', () => {
  let proxy, sender, listener, logger, heard;

  beforeEach(async () => {
    const database = await newDatabase();
    proxy = await startProxy(database);
    sender = new pg.Client(database);
    await sender.connect();
    [logger, heard] = [memoryLogger(), []];
  });
  afterEach(async () => {
    await Promise.all([endsWithin(listener.stop(), 1000), sender.end()]);
    await proxy.close();
  });

  function listen(patience?) {
    const hints = { receive: (payload) => heard.push(payload) };
    listener = new Listener({ connectionString: proxy.url }, hints, logger, patience);
    return listener.start();
  }

  const hears = (text) =>
    until(async () => {
      await sender.query('SELECT pg_notify($1, $2)', [CHANNEL, text]);
      return heard.includes(text);
    });

  it('is replaced when it goes silent, and the log says so', async () => {
    await listen({ checkEveryMs: 20, answerWithinMs: 200 });
    await hears('before');
    await proxy.cutAt('LISTEN', 'contact');
    await hears('after');
    assert.match(logger.lines[0].err.message, /PostgreSQL is unavailable/);
  });

  it('does not hold up a stop while it is being opened again', async () => {
    await listen();
    const opening = proxy.cutAt('application_name', 'contact');
    proxy.cutAll();
    await opening;
    assert.equal(await endsWithin(listener.stop(), 5000), true);
  });
});
