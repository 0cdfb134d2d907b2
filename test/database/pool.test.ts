import assert from 'node:assert/strict';
import { Pool } from '../../platform/database/pool.js';
import { sharedCluster } from '../support/cluster.js';
import { until } from '../support/until.js';

describe("the pool's spare connection", () => {
  const pools = [];
  afterEach(() => pools.splice(0).forEach((pool) => pool.destroy(new Error('The test is over'))));

  /** A pool with two connections, in which a user of the `second` kind always comes while the `first` has one. */
  async function overlapping(first, second, { isFirstLong = false } = {}) {
    const pool = new Pool({ connectionString: (await sharedCluster()).url });
    pools.push(pool);
    const take = async (user) => {
      const client = await pool.acquire(user);
      return { client, release: () => pool.release(user, client, { isBroken: false }) };
    };
    const calls = pool.addUser('calls', 2);
    const opened = [await take(calls), await take(calls)];
    const ended = [];
    for (const { client, release } of opened) {
      client.on('end', () => ended.push(client));
      release();
    }

    const [one, other] = [pool.addUser(first, 1), pool.addUser(second, 1)];
    const long = isFirstLong ? await take(one) : undefined;
    async function overlap() {
      if (ended.length > 0) return;
      const short = long ? undefined : await take(one);
      (await take(other)).release();
      short?.release();
    }
    return { overlap, ended };
  }

  it('is closed if only short polls overlap, and kept beside a long chore or for work that overlaps', async () => {
    const keeping = [
      await overlapping('background', 'background', { isFirstLong: true }),
      await overlapping('prompt', 'prompt'),
      await overlapping('calls', 'calls'),
    ];
    const closing = [
      await overlapping('background', 'background'),
      await overlapping('background', 'prompt'),
      await overlapping('prompt', 'background'),
    ];
    await until(async () => {
      for (const { overlap } of [...keeping, ...closing]) await overlap();
      return closing.every(({ ended }) => ended.length === 1);
    });
    assert.deepEqual(
      keeping.map(({ ended }) => ended.length),
      [0, 0, 0],
    );
  });
});
