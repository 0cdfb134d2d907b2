import assert from 'node:assert/strict';
import { runJob } from 'storejobs/testing';
import { Actions } from '../../admin/actions/index.js';
import { JobSchedule } from '../../platform/index.js';
import { ACME_ADMIN, visitAs } from '../support/admin.js';
import {
  aborted,
  defineJob,
  followedUp,
  gate,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';
import { answers, refuses, useApi } from './api/support.js';
import { useProjects } from './cli/command.js';

/** A job that goes on until it is released, and treats its signal as its data says. */
function slowMail() {
  const release = gate();
  const begun = new Set();
  const sent = [];
  async function execute(job) {
    const { act } = job.data;
    begun.add(job.jobId);
    if (act === 'returns' || act === 'throws') await aborted(job.signal);
    if (act === 'throws') throw job.signal.reason;
    if (act === 'returns') return undefined;
    await release.opened;
    sent.push(job.jobId);
    return 'sent';
  }
  const plugin = defineJob(execute, { name: 'Mail' });
  async function begin(jobs, data = {}) {
    const id = await jobs.schedule(plugin, data);
    await until(() => begun.has(id));
    return id;
  }
  return { plugin, begin, sent, begun, release: release.open };
}

const stopRequested = (jobs, id) => until(async () => (await jobs.get(id)).stopRequested);

/** The owner of the store "acme" on its pages. */
function ownerOf(platform, language = 'en') {
  const { get, post } = visitAs(platform, { ...ACME_ADMIN, language });
  return {
    get: (path) => get(`/stores/acme${path}`),
    post: (path, fields?) => post(`/stores/acme${path}`, fields),
    act: (action, id) => post(`/stores/acme/selected-jobs/${action}`, { id }),
  };
}

describe('cancelling a running job', () => {
  const open = usePlatforms();
  const serve = useApi();
  const newProject = useProjects();

  it('records how far the job came, as the test kit does', async () => {
    const { plugin, begin, release } = slowMail();
    const { jobs } = await open({ plugins: [plugin], start: true });
    const acts = ['goes on', 'returns', 'throws'];
    const ids = await Promise.all(acts.map((act) => begin(jobs, { act })));
    ids.push(await jobs.schedule(plugin, {}, { delayMs: 1e9 }));
    for (const id of ids) await jobs.cancel(id);
    assert.equal((await jobs.get(ids[0])).stopRequested, true);
    await inState(jobs, ids[2], 'cancelled');
    release();

    const expected = [
      ['all', 'sent'],
      ['unknown', undefined],
      ['part', undefined],
    ];
    const brief = ({ workDone, result }) => [workDone, result];
    const ended = await Promise.all(ids.map((id) => inState(jobs, id, 'cancelled')));
    assert.deepEqual(ended.map(brief), [...expected, [undefined, undefined]]);
    const runs = await Promise.all(
      acts.map((act) => runJob(plugin, { act }, { signal: AbortSignal.abort() })),
    );
    assert.deepEqual(runs.map(brief), expected);

    await jobs.retry(ids[0]);
    assert.equal((await inState(jobs, ids[0], 'succeeded')).workDone, undefined);
  });

  it('records the end of a job whose node never heard of the request', async () => {
    const { plugin, begin, release } = slowMail();
    const { jobs, sql } = await open({ plugins: [plugin], start: true });
    const id = await begin(jobs);
    await sql('UPDATE storejobs.running SET cancelling = true');
    release();
    assert.equal((await inState(jobs, id, 'cancelled')).workDone, 'all');
  });

  it('does not claim to know how far a job came that was abandoned', async () => {
    const { plugin, begin, release } = slowMail();
    const { jobs } = await open({ plugins: [plugin], abortGraceMs: 20, start: true });
    const id = await begin(jobs);
    await jobs.cancel(id);
    assert.equal((await inState(jobs, id, 'cancelled')).workDone, 'unknown');
    release();
  });

  it('is told as a request on the pages, which ask before the work is done again', async () => {
    const { plugin, begin, release, sent } = slowMail();
    const { jobs, platform } = await open({ plugins: [plugin], start: true });
    const owner = ownerOf(platform);
    const [id, waiting] = [await begin(jobs), await jobs.schedule(plugin, {}, { delayMs: 1e9 })];
    const told = await owner.act('cancel', [id, waiting]);
    assert.match(told.says, /The job has been cancelled\. One running job has been asked to stop/);
    await stopRequested(jobs, id);
    const stopping = await owner.get(`/jobs/${id}`);
    assert.match(stopping.says, /has been asked to stop, but is still running/);
    assert.doesNotMatch(stopping.text, /selected-jobs\/cancel/);

    release();
    await inState(jobs, id, 'cancelled');
    assert.match((await owner.get(`/jobs/${id}`)).says, /cancelled too late, and ran to its end/);
    assert.match((await ownerOf(platform, 'zh-CN').get(`/jobs/${id}`)).says, /已运行完毕/);
    const all = await owner.get('/matching-jobs/retry?state=cancelled');
    assert.match(all.says, /Retry this job\?.*One more job matches, but is left out, because it may already/);
    assert.match(
      (await owner.post('/matching-jobs/retry', all.hidden)).says,
      /^ The job will be tried again\. Jobs /,
    );
    assert.match(
      (await owner.get('/matching-jobs/retry?state=cancelled')).says,
      /^ One job was not retried, because it may already have done its work/,
    );
    const asked = await owner.act('retry', id);
    assert.match(asked.says, new RegExp(`Do the work again\\?.*twice.*Mail #${id}`));
    assert.equal((await jobs.get(id)).state, 'cancelled');
    await owner.post('/selected-jobs/retry', asked.hidden);
    await inState(jobs, id, 'succeeded');
    assert.deepEqual(
      sent.filter((each) => each === id),
      [id, id],
    );
  });

  it('is told as a request when its batch is cancelled', async () => {
    const { plugin, begun, release } = slowMail();
    const { jobs, platform } = await open({ plugins: [plugin], start: true });
    const batch = await jobs.batch((members) => members.schedule(plugin));
    await until(() => begun.size === 1);
    const owner = ownerOf(platform);
    const { hidden } = await owner.post(`/batches/${batch}/cancel`);
    const { says } = await owner.post(`/batches/${batch}/cancel`, hidden);
    assert.match(says, /^ One running job has been asked to stop/);
    release();
  });

  it('is told as a request by the API, which does the work again only if told to', async () => {
    const { plugin, begin, release } = slowMail();
    const { store } = await serve({ plugins: [plugin], start: true });
    const id = await begin(store.jobs);
    assert.equal((await answers(200, store.post(`/jobs/${id}/cancel`))).stopRequested, true);
    await stopRequested(store.jobs, id);
    release();
    await inState(store.jobs, id, 'cancelled');
    assert.equal((await answers(200, store.get(`/jobs/${id}`))).workDone, 'all');
    await refuses(409, 'work_done', store.post(`/jobs/${id}/retry`), /ran to its end/);
    await answers(200, store.post(`/jobs/${id}/retry`, { repeat: true }));
    await inState(store.jobs, id, 'succeeded');
  });

  it('is told as a request by the command line, which does the work again only if told to', async () => {
    const { plugin, begin, release } = slowMail();
    const { jobs, database } = await open({ plugins: [plugin], start: true });
    const cli = newProject(database);
    const id = await begin(jobs);
    assert.match(await cli.text(`jobs cancel ${id} -s acme`), /^Asked 1 running job to stop/);
    await stopRequested(jobs, id);
    release();
    await inState(jobs, id, 'cancelled');
    const [one, all] = await Promise.all([
      cli.begin(`jobs retry ${id} -s acme`).ended,
      cli.text('jobs retry --all --state cancelled -s acme'),
    ]);
    assert.match(one.stdout, /ran to its end.*--repeat/);
    assert.match(all, /Left out 1 job .*--repeat\.\nRetried 0 jobs/);
    assert.match(await cli.text(`jobs retry ${id} --repeat -s acme`), /^Retried 1 job/);
  }).timeout(120_000);
});

describe('retrying a continuation', () => {
  const open = usePlatforms();
  const serve = useApi();
  const job = defineJob();

  async function cancelledFamily(jobs) {
    const parent = await jobs.schedule(job, {}, { delayMs: 1e9 });
    const child = await jobs.schedule(job, {}, { after: parent });
    await jobs.cancel(parent);
    await inState(jobs, child, 'cancelled');
    return { parent, child };
  }

  it('is refused with the reason while its parent is cancelled or deleted', async () => {
    const { jobs, platform } = await open({ plugins: [job] });
    const owner = ownerOf(platform);
    const { parent, child } = await cancelledFamily(jobs);
    const before = await jobs.get(child);
    await rejectsWith('parent_gone', jobs.retry(child), /was cancelled\. Retry that job first/);
    assert.match(
      (await owner.act('retry', child)).says,
      /^ One job was not retried, because what it runs after is cancelled/,
    );
    assert.match(
      (await owner.get(`/jobs/${child}`)).says,
      new RegExp(`after job #${parent}, which was cancelled`),
    );

    await jobs.delete(parent);
    assert.match((await owner.act('retry', child)).says, /^ One job was not retried, .* has been deleted/);
    assert.match((await owner.get(`/jobs/${child}`)).says, /so it cannot be retried/);
    assert.deepEqual(await jobs.get(child), before);
    assert.doesNotMatch((await owner.get('/audit')).says, /owner/);
  });

  it('is refused after a cancelled batch, and by the API', async () => {
    const { store } = await serve({ plugins: [job] });
    const afterBatch = await store.jobs.batch((members) => members.schedule(job));
    const child = await store.jobs.schedule(job, {}, { afterBatch });
    await store.jobs.cancelBatch(afterBatch);
    await inState(store.jobs, child, 'cancelled');
    await refuses(
      409,
      'parent_gone',
      store.post(`/jobs/${child}/retry`),
      /after batch \d+, which was cancelled/,
    );
  });

  it('brings back a whole chain that is retried together', async () => {
    const { jobs, platform } = await open({ plugins: [job] });
    const { parent, child } = await cancelledFamily(jobs);
    const grandchild = await jobs.schedule(job, {}, { after: child });
    await inState(jobs, grandchild, 'cancelled');
    const told = await ownerOf(platform).act('retry', [grandchild, child, parent]);
    assert.match(told.says, /^ 3 jobs will be tried again\. Jobs/);
    await platform.start();
    await inState(jobs, grandchild, 'succeeded');
  });

  it('brings back thousands of children that are listed before their parent', async () => {
    const { jobs, platform, sql } = await open({ plugins: [job] });
    const parent = await jobs.schedule(job, {}, { delayMs: 1e9 });
    await jobs.scheduleMany(job, times(2100), { after: parent });
    await jobs.cancel(parent);
    await followedUp(sql);
    const store = new Actions(platform).inStore(ACME_ADMIN, 'acme');
    const tally = await store.jobs.changeMatching('retry', { states: ['cancelled'] }, { subject: '' });
    assert.deepEqual([tally.changed, tally.parentCancelled], [2101, 0]);
  });
});

describe('a link', () => {
  const open = usePlatforms();

  it('is plain text once what it led to has been deleted', async () => {
    const job = defineJob(({ eventLog }) => eventLog.write('Done.'), { subscriptions: [{ topic: 'paid' }] });
    const { jobs, events, schedules, platform } = await open({ plugins: [job], start: true });
    const [parent] = await events.publish('paid', {});
    const child = await jobs.schedule(job, {}, { after: parent });
    await schedules.addOrUpdate('digest', job, JobSchedule.cron('0 4 29 2 *'));
    const run = await schedules.trigger('digest');
    for (const id of [child, run]) await inState(jobs, id, 'succeeded');

    const owner = ownerOf(platform);
    const toParent = `/jobs/${parent}"`;
    const links = [
      ['/events', toParent],
      ['/log', toParent],
      [`/jobs/${child}`, toParent],
      [`/jobs/${run}`, '/schedules/digest"'],
    ];
    for (const [path, link] of links) assert.ok((await owner.get(path)).text.includes(link), path);
    await jobs.delete(parent);
    await schedules.remove('digest');
    for (const [path, link] of links) {
      const { text, says } = await owner.get(path);
      assert.ok(!text.includes(link), path);
      assert.match(says, /\(deleted or expired\)/);
    }
  });
});
