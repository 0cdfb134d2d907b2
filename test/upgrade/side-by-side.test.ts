// Each build connects as its own role, and its routines fail for any other. So a build that calls another's
// routines, or has had its own replaced, reports problems.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newDatabase, sharedCluster } from '../support/cluster.js';
import { queryOnce } from '../support/postgres-tools.js';
import { until } from '../support/until.js';
import { ADDING, BREAKING, compile, deriveBuild } from './builds.js';

const MIGRATIONS_BY_BUILD = { older: [], newer: [ADDING], breaking: [ADDING, BREAKING] };

describe('releases side by side', function () {
  this.timeout(90_000);
  let folder, database, nodes;

  before(async () => {
    folder = await mkdtemp(join(tmpdir(), 'storejobs-builds-'));
    await compile(join(folder, 'compiled'));
    for (const [role, migrations] of Object.entries(MIGRATIONS_BY_BUILD)) {
      await deriveBuild(join(folder, 'compiled'), join(folder, role), { role, migrations });
      await queryOnce((await sharedCluster()).url, `CREATE ROLE ${role} SUPERUSER LOGIN`);
    }
  });
  after(() => rm(folder, { recursive: true }));
  beforeEach(async () => ([database, nodes] = [await newDatabase(), []]));
  afterEach(() => Promise.all(nodes.map(({ child, exited }) => (child.kill('SIGKILL'), exited))));

  const reported = (field, by = nodes) =>
    by.flatMap(({ events }) => events.filter((event) => field in event));

  /** Like `until`, but a problem on any node ends the wait. */
  function untilWithoutProblems(condition, what) {
    return until(() => (assert.deepEqual(reported('problem'), []), condition()), { what });
  }

  /** Resolves once the node is up, or has been refused. */
  async function start(build) {
    const name = `${build}-${nodes.length + 1}`;
    const url = Object.assign(new URL(database), { username: build }).href;
    const child = fork(new URL('busy-node.js', import.meta.url), [join(folder, build), url, name], {
      execArgv: [],
    });
    const node = { name, child, events: [], exited: once(child, 'close') };
    nodes.push(node);
    child.on('message', (event) => node.events.push(event));
    const outcome = () => node.events.find(({ up, refusal }) => up || refusal);
    return { ...node, refusal: (await untilWithoutProblems(outcome, `${name} to start`)).refusal };
  }

  async function startWorking(build) {
    const node = await start(build);
    assert.equal(node.refusal, undefined);
    return node;
  }

  async function stop({ child, exited }) {
    child.send('stop');
    await exited;
  }

  /** Waits until `worker` has run some more of the jobs that `caller` schedules. */
  function runsJobsOf(worker, caller) {
    const count = () => reported('ran', [worker]).filter(({ data }) => data.from === caller.name).length;
    const enough = count() + 20;
    return untilWithoutProblems(() => count() >= enough, `${worker.name} to run jobs of ${caller.name}`);
  }

  const shareWork = (one, other) => Promise.all([runsJobsOf(one, other), runsJobsOf(other, one)]);

  async function assertEveryJobRunsOnce(lastNode) {
    lastNode.child.send('rest');
    await until(() => reported('rests', [lastNode]).length > 0);
    const scheduled = reported('scheduled').flatMap((event) => event.scheduled);
    await untilWithoutProblems(() => reported('ran').length >= scheduled.length, 'every job to run');
    await stop(lastNode);
    const ran = reported('ran').map((event) => event.ran);
    assert.deepEqual(ran.sort(), scheduled.sort());
    assert.deepEqual(reported('problem'), []);
  }

  /** A routine that is replaced gets a new `xmin`, even by the same text. */
  function routinesOf(build) {
    return queryOnce(database, 'SELECT oid, xmin::text FROM pg_proc WHERE prosrc LIKE $1 ORDER BY oid', [
      `%a routine of ${build}%`,
    ]);
  }

  async function hasTable(name) {
    return (
      (await queryOnce(database, 'SELECT to_regclass($1) AS found', [`storejobs.${name}`]))[0].found !== null
    );
  }

  it('roll forward and back under load, past a migration that only adds', async () => {
    const older = await startWorking('older');
    await runsJobsOf(older, older);
    const olderRoutines = await routinesOf('older');

    const newer = await startWorking('newer');
    assert.ok(await hasTable('notes'));
    const newerRoutines = await routinesOf('newer');
    assert.ok(newerRoutines.length > 0);
    assert.equal(newerRoutines.length, olderRoutines.length);
    await shareWork(older, newer);
    await stop(older);
    await runsJobsOf(newer, newer);

    const olderAgain = await startWorking('older');
    await shareWork(olderAgain, newer);
    await stop(newer);
    await runsJobsOf(olderAgain, olderAgain);

    await assertEveryJobRunsOnce(olderAgain);
    assert.deepEqual([await routinesOf('older'), await routinesOf('newer')], [olderRoutines, newerRoutines]);
  });

  it('refuse a migration that raises the oldest release until older nodes have gone, and those after it', async () => {
    const older = await startWorking('older');
    const { refusal } = await start('breaking');
    assert.equal(refusal?.code, 'schema_mismatch');
    assert.match(
      refusal.message,
      /older storejobs is still using this database.*"older-1".*Nothing was changed/,
    );
    assert.deepEqual([await hasTable('notes'), await hasTable('remarks')], [false, false]);
    await runsJobsOf(older, older);
    await stop(older);

    const breaking = await startWorking('breaking');
    assert.ok(await hasTable('remarks'));
    for (const build of ['older', 'newer']) {
      const { refusal } = await start(build);
      assert.equal(refusal?.code, 'schema_mismatch');
      assert.match(refusal.message, /needs storejobs 99\.0\.0 or later/);
      assert.deepEqual(await routinesOf(build), []);
    }
    await runsJobsOf(breaking, breaking);
    await assertEveryJobRunsOnce(breaking);
  });
});
