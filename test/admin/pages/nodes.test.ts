import assert from 'node:assert/strict';
import { ACME_ADMIN, addUser, logIn, OPERATOR, visitAs, visitorOf } from '../../support/admin.js';
import {
  databaseWithClock,
  HEARTBEAT_TIMEOUT_MS,
  passHeartbeatThirds,
} from '../../support/database-clock.js';
import { useNodeProcesses } from '../../support/node-process.js';
import { aborted, defineJob, inState, times, usePlatforms } from '../../support/platform.js';
import { SCRIPTED, TIMED } from '../../support/scripted-job.js';
import { createAdminApp } from '../../../admin/index.js';

const plugins = new URL('../../support/scripted-job.ts', import.meta.url);

describe('the admin with several nodes', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();

  it('shows for a day that a node died, when, and what became of its jobs', async () => {
    const { database, clock } = await databaseWithClock();
    const options = { database, heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS };
    const { platform, jobs } = await open({ database });
    await platform.tenants.add({ id: 'acme' });
    const nodesPage = () => visitAs(platform, OPERATOR).get('/nodes');
    await (await open({ ...options, start: { name: 'retired' } })).platform.stop();
    const victim = await startNode({ ...options, plugins, start: { name: 'victim' } });
    const ids = await jobs.scheduleMany(
      SCRIPTED,
      times(3, () => ({ act: 'hang' })),
    );
    const [{ startedAt }] = await Promise.all(ids.map((id) => inState(jobs, id, 'processing')));
    await victim.kill();
    await jobs.cancel(ids[2]);
    await clock.advance(60_000);
    assert.match((await nodesPage()).says, /victim Silent .*Its 3 jobs wait until then/);

    const watcher = await open({ ...options, start: { name: 'watcher' } });
    await passHeartbeatThirds({ database, clock }, 2, ['watcher']);
    await inState(jobs, ids[0], 'enqueued');
    await jobs.cancel(ids[1]);
    const { says, text } = await nodesPage();
    assert.match(says, /watcher Alive .*victim Died .*Its jobs 1 cancelled · 2 put back in the queue/);
    assert.match(
      says,
      new RegExp(
        `#${ids[2]} · acme Cancelled Cancelled .*#${ids[0]} · acme Put back Enqueued .*#${ids[1]} · acme Put back Cancelled`,
      ),
    );
    assert.ok(text.includes(`Last heartbeat</dt><dd><time datetime="${startedAt.toISOString()}"`));
    assert.doesNotMatch(says, /retired/);

    await watcher.platform.stop();
    await clock.advance(23.9 * 3_600_000);
    assert.match((await nodesPage()).says, /victim Died/);
    await clock.advance(0.2 * 3_600_000);
    assert.doesNotMatch((await nodesPage()).says, /victim/);
  });

  it('names the job that blocked a node until it gave itself up', async () => {
    const { platform, database, jobs } = await open();
    await startNode({
      database,
      plugins,
      abortGraceMs: 0,
      params: { timeoutMs: 100 },
      start: { name: 'stuck' },
    });
    const { id } = await inState(jobs, await jobs.schedule(TIMED, { act: 'loop' }), 'failed', 10_000);
    assert.match(
      (await visitAs(platform, OPERATOR).get('/nodes')).says,
      new RegExp(`stuck Died .*Its jobs 1 failed .*Timed #${id} · acme Failed Failed A job blocked it`),
    );
  });

  it('is the same on each of them: a login, the list of nodes, and a job that another runs', async () => {
    const job = defineJob(({ signal }) => aborted(signal));
    const one = await open({ plugins: [job], start: { name: 'one' } });
    const two = await open({ database: one.database, start: { name: 'two' } });
    await addUser(one.platform, OPERATOR);
    const onOne = await logIn(one.platform, OPERATOR.name);
    const onTwo = visitorOf(createAdminApp(two.platform));
    onTwo.agent.jar = onOne.agent.jar;
    const { id } = await inState(one.jobs, await one.jobs.schedule(job), 'processing');
    for (const visitor of [onOne, onTwo]) {
      assert.match((await visitor.get('/nodes')).says, /one Alive .*two Alive/);
      assert.match((await visitor.get('')).says, /Job servers 2/);
      assert.match((await visitor.get('/stores/acme')).says, /All jobs are on time.*Processing 1 /);
    }

    await visitAs(two.platform, ACME_ADMIN).post('/stores/acme/selected-jobs/cancel', { id });
    await inState(one.jobs, id, 'cancelled');
    await onOne.post('/logout');
    assert.match((await onTwo.get('/nodes')).text, /name="password"/);
  });
});
