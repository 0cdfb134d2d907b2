import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { inState } from '../support/platform.js';
import { until } from '../support/until.js';
import { UNFINISHED } from './soak/checker.js';
import { dataFor, PLAIN, TRANSACTIONAL } from './soak/jobs.js';
import { shortSoak } from './soak/short-soak.js';

describe('the soak’s checker, on an engine that is broken on purpose', function () {
  this.timeout(60_000);
  const soak = shortSoak();
  const repairs = [];
  // A lone worker has nobody to presume it dead, so it loses a job only when the test takes it away.
  before(() => soak.start({ seed: 3, workers: 1, params: { holds: true } }));
  afterEach(async () => {
    for (const definition of repairs.splice(0)) await soak.servers.sql(definition);
  });

  async function sabotage(name, text, replacement) {
    const [{ definition }] = await soak.servers.sql('SELECT pg_get_functiondef($1::regproc) AS definition', [
      routine(name),
    ]);
    assert.ok(definition.includes(text), `${name} no longer has the text to replace`);
    repairs.push(definition);
    await soak.servers.sql(definition.replaceAll(text, replacement));
  }

  const jobs = () => soak.platform.forTenant(soak.stores[0]).jobs;
  const worker = () => soak.members[0];
  const release = (id) => worker().node.child.send({ release: id });
  let tokens = 0;

  /** Schedules a job, and returns its id once it is running. It waits to be released. */
  async function startHeld(type) {
    const token = `${(tokens += 1)}`;
    const id = await jobs().schedule(type, { ...dataFor(token), held: 'yes' });
    soak.load.acknowledged.push({ id, token });
    await worker().node.reported({ event: 'held', jobId: id });
    return id;
  }

  /** Takes a running job back as if its worker were dead, and waits until a second run has joined the first. */
  async function startTwice(type) {
    const id = await startHeld(type);
    await soak.servers.sql(
      `SELECT ${routine('take_back')}(node, claim, true) FROM storejobs.running WHERE id = $1`,
      [id],
    );
    await worker().node.reported({ event: 'held', jobId: id, waiting: 2 });
    return id;
  }

  /** Kills the worker, and waits until the process that replaces it has given it up for dead. */
  async function replaceWorker() {
    const { node, nodeName } = worker();
    await node.kill();
    await worker().start();
    const listed = 'SELECT FROM storejobs.nodes WHERE name = $1 AND NOT gone';
    await until(async () => (await soak.servers.sql(listed, [nodeName])).length === 0);
  }

  /** The rules that the checker finds this job to break, once any child of it has ended. */
  async function brokenBy(id) {
    const children = `SELECT FROM (${UNFINISHED}) jobs WHERE id > $1`;
    await until(async () => (await soak.servers.sql(children, [id])).length === 0, {
      what: 'later jobs to end',
    });
    const { broken } = await soak.verdict();
    return Object.keys(broken).filter((rule) => broken[rule].includes(id));
  }

  it('finds a late outcome when settling is not fenced', async () => {
    await sabotage('settle', 'AND r.node = p_node AND r.claim = o.claim', '');
    const id = await startTwice(PLAIN);
    release(id);
    await inState(jobs(), id, 'succeeded');
    assert.deepEqual(await brokenBy(id), ['settled by a run that had lost it']);
  });

  it('finds a doubled effect when completing in a transaction is not fenced', async () => {
    await sabotage('hold_attempt', 'IF NOT FOUND THEN', 'IF false THEN');
    const id = await startTwice(TRANSACTIONAL);
    for (const effects of [1, 2]) {
      release(id);
      await until(
        async () => (await soak.servers.sql('SELECT FROM effects WHERE job = $1', [id])).length === effects,
      );
    }
    assert.deepEqual(await brokenBy(id), ['effect not once']);
  });

  it('finds nothing wrong with the same two runs when fencing is whole', async () => {
    for (const type of [PLAIN, TRANSACTIONAL]) {
      const id = await startTwice(type);
      release(id);
      release(id);
      await inState(jobs(), id, 'succeeded');
      assert.deepEqual(await brokenBy(id), []);
    }
  });

  it('finds lost jobs when recovery drops what it takes back', async () => {
    await sabotage(
      'retire_node',
      'v_hints := take_back',
      'DELETE FROM running WHERE node = p_node; v_hints := take_back',
    );
    const id = await startHeld(PLAIN);
    await replaceWorker();
    assert.deepEqual(await brokenBy(id), ['lost']);
  });

  it('finds stuck jobs when nothing takes back a dead worker’s', async () => {
    await sabotage('take_back', 'WHERE node = p_node', 'WHERE false');
    const id = await startHeld(PLAIN);
    await replaceWorker();
    await soak.drain(100);
    // A job that had been taken back would be unfinished too, since its next run is held.
    assert.deepEqual([await brokenBy(id), (await jobs().get(id)).errors], [['stuck'], []]);
  });
});
