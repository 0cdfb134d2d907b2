import knex from 'knex';
import { createPlatform } from '../../platform/index.js';
import { newDatabase } from '../support/cluster.js';
import { rejectsWith, usePlatforms } from '../support/platform.js';

describe("the platform's settings", () => {
  const open = usePlatforms();

  it('are refused by name when they are wrong', async () => {
    const database = await newDatabase();
    for (const [options, message] of [
      [undefined, /"database"/],
      [{}, /"database" must be a URL/],
      [{ database: 'localhost' }, /postgres:\/\//],
      [{ database: knex({ client: 'mysql' }) }, /pg client/],
      [{ database, plugin: [] }, /no option 'plugin'/],
      [{ database, plugins: './plugins' }, /"plugins" must be an array/],
      [{ database, retry: { maxAttempts: 0 } }, /retry.maxAttempts/],
      [{ database, timeoutMs: '5s' }, /"timeoutMs"/],
      [{ database, logger: {} }, /"logger"/],
    ]) {
      await rejectsWith('invalid_config', createPlatform(options), message);
    }
    const { platform } = await open({ database });
    await rejectsWith('invalid_config', platform.start({ concurrency: 0 }), /"concurrency"/);
    await rejectsWith('invalid_config', platform.start({ contexts: ['Web'] }), /"contexts"/);
    await platform.start();
  });

  it('say so when the database is not there', async () => {
    const database = (await newDatabase()).replace('/test_', '/missing_');
    await rejectsWith('database_unavailable', createPlatform({ database }), /does not exist/);
  });
});
