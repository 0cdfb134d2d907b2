import assert from 'node:assert/strict';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';

describe('start with only and except', () => {
  const open = usePlatforms();
  const on = (node) => ({ middleware: [{ execute: (_run, next) => next().then(() => node) }] });
  const heavy = defineJob(undefined, { name: 'Export' });
  const light = defineJob(undefined, { name: 'Mail' });
  const plugins = [heavy, light];

  it('gives a job type its own servers', async () => {
    const { jobs, database } = await open({ plugins, ...on('general'), start: { except: [heavy] } });
    const [exporting, mailing] = [await jobs.schedule(heavy), await jobs.schedule(light)];
    assert.equal((await inState(jobs, mailing, 'succeeded')).result, 'general');
    assert.equal((await jobs.whyWaiting(exporting)).reason, 'unserved');

    const own = await open({ plugins, database, ...on('own'), start: { only: ['Export'] } });
    assert.equal((await inState(jobs, exporting, 'succeeded')).result, 'own');
    assert.equal((await inState(jobs, await own.jobs.schedule(light), 'succeeded')).result, 'general');
  });

  it('refuses a job that is not loaded, and a list that is none', async () => {
    const { platform } = await open({ plugins });
    const refuses = (options, message) => rejectsWith('invalid_config', platform.start(options), message);
    await refuses(
      { only: ['Exprot'] },
      /"only" names 'Exprot', which is not a job loaded here.*"Export", "Mail"/,
    );
    await refuses({ except: heavy }, /"except" must be an array of jobs/);
    await refuses({ only: [] }, /"only" must be at least one job/);
  });
});
