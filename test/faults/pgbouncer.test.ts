import assert from 'node:assert/strict';
import { newDatabase } from '../support/cluster.js';
import { needsPgBouncer, startPgBouncer } from '../support/pgbouncer.js';
import { defineJob, rejectsWith, usePlatforms } from '../support/platform.js';

describe('nodes behind PgBouncer in transaction mode', () => {
  needsPgBouncer();
  const open = usePlatforms();
  const job = defineJob(() => 'done');
  let direct;
  let pooler;
  before(async () => {
    direct = await newDatabase();
    pooler = await startPgBouncer(direct);
  });
  after(() => pooler?.remove());

  async function openTwo(options) {
    const both = [true, false].map((start) =>
      open({ database: pooler.url, plugins: [job], start, ...options }),
    );
    const [, client] = await Promise.all(both);
    await client.platform.tenants.add({ id: 'acme' });
    return client;
  }

  it('migrate together, and hear of jobs and replies on a connection that goes around it', async () => {
    const { jobs } = await openTwo({ listen: direct, pollIntervalMs: 3_600_000 });
    for (let round = 0; round < 3; round += 1) assert.equal(await jobs.request(job), 'done');
  });

  it('can do without listening, which would leave its server connections with notifications for nobody', async () => {
    const { jobs } = await openTwo({ listen: false, pollIntervalMs: 20 });
    assert.equal(await jobs.request(job), 'done');
    assert.doesNotMatch(await pooler.log(), /when not linked/);
  });

  it('refuse a place to listen that is no URL', () =>
    rejectsWith(
      'invalid_config',
      open({ database: pooler.url, listen: 'db:5432' }),
      /"listen" must be a URL/,
    ));
});
