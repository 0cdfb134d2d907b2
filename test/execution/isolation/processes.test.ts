import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Reaper } from '../../../platform/execution/isolation/reaper.js';
import { residentMb } from '../../../platform/execution/isolation/resident-memory.js';
import { useProjects } from '../../admin/cli/command.js';
import { times, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { isAlive, scriptedJob, typeId, useFolder, useGuestPlatform } from './guest-project.js';

const SOURCE = `const storejobs = {}; export default ${scriptedJob(1, 'Scripted')};`;

describe("an isolated source's processes", () => {
  const project = useFolder({ 'guest/index.mjs': SOURCE });
  const host = useGuestPlatform(project, { maxProcesses: 2, idleMs: 200 });

  it('are bounded in number, and end when they are idle', async () => {
    const stores = await Promise.all(times(8, () => host.newStore()));
    const code = '() => new Promise((done) => setTimeout(done, 30, process.pid))';
    const pids = [...new Set(await Promise.all(stores.map((store) => store.resultOf(code))))];
    assert.ok(pids.length <= 2, `${pids.length} processes`);
    await until(() => !pids.some(isAlive));
  });

  it('fail their jobs, with the cause, while the source no longer loads', async () => {
    project.write({ 'guest/index.mjs': "throw new Error('Half deployed');" });
    const store = await host.newStore();
    // The spare process of the test before may still have the old code.
    const { error } = await until(() =>
      store.run('() => process.exit()').then((job) => /start/.test(job.error) && job),
    );
    assert.match(error, /could not start, because its process, while loading the plugin, .*Half deployed/);
    project.write({ 'guest/index.mjs': SOURCE });
    await until(async () => (await store.run('() => 1')).state === 'succeeded');
  });

  it('end when the platform stops, even in a loop', async () => {
    const store = await host.newStore();
    await store.begin("(job) => { job.services.test.arrive('loop', process.pid); for (;;); }");
    const [pid] = await host.arrived('loop');
    await host.platform.stop({ timeoutMs: 100 });
    assert.equal(isAlive(pid), false);
  });
});

describe('a node with an isolated source in its config file', () => {
  const open = usePlatforms();
  const newProject = useProjects();

  it('runs only the jobs that it is given, and takes a looping guest with it when it is killed', async () => {
    const { database, jobs } = await open();
    const project = newProject(database, {
      'guest.mjs': `const storejobs = {}; export default [${scriptedJob(1, 'Send receipt')}, ${scriptedJob(2, 'Other')}];`,
      'storejobs.config.mjs':
        "export default { plugins: [{ source: './guest.mjs', isolated: { memoryMb: 64 } }] };",
    });
    const node = project.begin('start --role jobs --only send-receipt');
    await node.printed(/is running/);
    const other = await jobs.schedule(typeId(2), {});
    const id = await jobs.schedule(typeId(1), {
      code: '(job) => { job.log(String(process.pid)); for (;;); }',
    });
    const pid = Number(await until(async () => (await jobs.get(id)).logs[0]?.message));
    assert.equal((await jobs.whyWaiting(other)).reason, 'unserved');
    await node.stop('SIGKILL');
    await until(() => !isAlive(pid));
  });
});

describe('without a shell or /proc', () => {
  it("a guest's memory is still read, and the guest still dies with its node", async () => {
    const child = spawn('sleep', ['60']);
    const reaper = new Reaper(false);
    reaper.adopt(child);
    const mb = await residentMb(child.pid, false);
    // This is all that the reaper learns of a node's death.
    reaper.process.stdin.end();
    assert.deepEqual(await once(child, 'exit'), [null, 'SIGKILL']);
    assert.ok(mb > 0 && mb < 50, `${mb} MB`);
  });
});
