import assert from 'node:assert/strict';
import { runJob } from '../../platform/testing/index.js';
import { defineJob, gate, inState, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const ignore = () => {};

/** Ways to call `complete`, have nothing committed, and still return. */
const UNDONE = {
  'is rolled back by a throw that the job catches': (knex, work) =>
    knex.transaction((trx) => work(trx).then(() => Promise.reject(new Error('Undo')))).catch(ignore),
  'is rolled back by hand': async (knex, work) => {
    const trx = await knex.transaction();
    await work(trx);
    await trx.rollback();
  },
  'is rolled back to a savepoint': (knex, work) =>
    knex.transaction((trx) =>
      trx.transaction((inner) => work(inner).then(() => Promise.reject(new Error('Undo')))).catch(ignore),
    ),
  'has a statement fail afterwards': (knex, work) =>
    knex.transaction((trx) => work(trx).then(() => trx.raw('SELECT 1 / 0').catch(ignore))),
  'had a statement fail before': (knex, work) =>
    knex.transaction((trx) => trx.raw('SELECT 1 / 0').catch(() => work(trx).catch(ignore))),
};

describe('a job that calls complete', () => {
  const open = usePlatforms();

  for (const [how, run] of Object.entries(UNDONE)) {
    it(`fails its attempt, also in the test kit, if the transaction ${how}`, async () => {
      const job = defineJob(async ({ complete, attempt }) => {
        const work = async (trx) => {
          await trx.raw('INSERT INTO effects VALUES (?)', [attempt]).catch(ignore);
          await complete(trx, 'done');
        };
        await (attempt === 1 ? run(platform.knex, work) : platform.knex.transaction(work));
      });
      const { jobs, platform, sql } = await open({ plugins: [job], retry: { delayMs: 0 }, start: true });
      await sql('CREATE TABLE effects (attempt int)');
      const { errors, result } = await inState(jobs, await jobs.schedule(job), 'succeeded');
      assert.deepEqual([errors.map(({ code }) => code), result], [['not_committed'], 'done']);
      assert.deepEqual(await sql('SELECT * FROM effects'), [{ attempt: 2 }]);

      const { state, storedError } = await runJob(job);
      assert.deepEqual([state, storedError.code], ['scheduled', 'not_committed']);
    });
  }

  it('succeeds if a second transaction commits, and logs no failure for what it throws afterwards', async () => {
    const job = defineJob(async ({ complete }) => {
      await UNDONE['is rolled back by hand'](platform.knex, complete);
      await platform.knex.transaction(complete);
      throw new Error('Too late to matter');
    });
    const { jobs, platform, logger } = await open({ plugins: [job], start: true });
    assert.deepEqual((await inState(jobs, await jobs.schedule(job), 'succeeded')).errors, []);
    await platform.stop();
    assert.deepEqual(
      logger.lines.filter(({ level }) => level === 'warn' || level === 'error'),
      [],
    );
  });

  it('waits for a transaction that it has left open, while other outcomes are written', async () => {
    const returned = gate();
    const job = defineJob(async ({ complete }) => {
      const trx = await platform.knex.transaction();
      await complete(trx, 'done');
      returned.open({ trx });
    });
    const other = defineJob();
    const { jobs, globex, platform } = await open({ plugins: [job, other], start: true });
    const id = await jobs.schedule(job);
    const { trx } = await returned.opened;
    await inState(globex.jobs, await globex.jobs.schedule(other), 'succeeded', 5000);
    await trx.commit();
    assert.equal(await until(async () => (await jobs.get(id)).result), 'done');
  });
});
