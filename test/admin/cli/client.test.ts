import assert from 'node:assert/strict';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { AuditTrail } from '../../../admin/access/audit-trail.js';
import { Users } from '../../../admin/access/users.js';
import { CORE } from '../../../platform/host/platform.js';
import { JobSchedule, NonRetryableError } from '../../../platform/index.js';
import { defineJob, defineRecurring, times, usePlatforms } from '../../support/platform.js';
import { useProjects } from './command.js';

const dataSchema = { type: 'object', required: ['orderId'] };

async function trailOf(platform) {
  const entries = await new AuditTrail(platform[CORE].database, 'acme').list({ limit: 20 });
  assert.ok(entries.every(({ actor }) => actor.includes('command line')));
  return entries.map(({ action }) => action).sort();
}

describe('client commands', function () {
  this.timeout(120_000);
  const open = usePlatforms();
  const newProject = useProjects();

  it('schedule and publish from a file, all or none, and name the line of bad data', async () => {
    const job = defineJob(undefined, { name: 'Ship', dataSchema, subscriptions: [{ topic: 'order.*' }] });
    const { database, jobs, events } = await open({ plugins: [job] });
    const cli = newProject(database, {
      'good.jsonl': '\ufeff{"orderId": 1}\r\n\r\n{"orderId": "2"}\r\n',
      'bad.jsonl': '{"orderId": "3"}\n\n{"order": "4"}\n',
      'big.json': JSON.stringify([{ orderId: '5' }, { orderId: 'x'.repeat(300_000) }]),
    });
    const [{ ids }, published] = await Promise.all([
      cli.json('schedule ship by=air -s acme -f good.jsonl --in 1h'),
      cli.json('publish order.paid -s acme -f - --header from=cli', { input: '[{"orderId": "6"}]' }),
      cli.refuses('schedule ship -s acme -f bad.jsonl', /bad\.jsonl, line 3: .*"orderId" is required/),
      cli.refuses('publish order.paid -s acme -f big.json', /big\.json, line 1: .*the limit is/),
    ]);

    const second = await jobs.get(ids[1]);
    assert.deepEqual([second.state, second.data], ['scheduled', { orderId: '2', by: 'air' }]);
    assert.deepEqual(
      (await events.list()).map(({ headers }) => headers),
      [{ from: 'cli' }],
    );
    const listed = await cli.json('jobs list -s acme');
    assert.deepEqual(listed.jobs.map(({ id }) => id).sort(), [...ids, ...published.ids].sort());
  });

  it("wait for a job, mask its secrets and show users' text as text", async () => {
    const fail = ({ data }) => Promise.reject(new NonRetryableError(`\x1b[2JBad key ${data.key}`));
    const job = defineJob(fail, { secretFields: ['key'] });
    const { database } = await open({ plugins: [job], start: true });
    const cli = newProject(database);

    const waited = await cli.begin(`schedule ${job.jobTypeId} key=hunter22 -s acme --wait`).ended;
    assert.equal(waited.code, 2);
    const id = /#(\d+)/.exec(waited.stdout)[1];
    const [listed, shown] = await Promise.all([
      cli.text('jobs list -s acme --state failed'),
      cli.text(`jobs show ${id} -s acme --json`),
      cli.refuses(`jobs show ${id} -s globex`, /"globex" has no job/),
    ]);
    for (const output of [waited.stdout, listed, shown]) {
      assert.match(output, /\\u001b\[2JBad key ••••/);
      assert.doesNotMatch(output, /hunter22/);
    }
  });

  it('search by lookup fields or everywhere, and say where each job matched', async () => {
    const job = defineJob(undefined, { lookupFields: ['orderId'] });
    const { database, jobs } = await open({ plugins: [job] });
    await jobs.scheduleMany(job, [{ orderId: '1100' }, { orderId: '11100' }, { note: 'As order 1100' }]);
    const cli = newProject(database);
    const [exact, everywhere] = await Promise.all([
      cli.text('jobs list -s acme --search 1100'),
      cli.text('jobs list -s acme --search 1100 --everywhere --limit 1'),
    ]);
    assert.match(exact, /orderId: 1100\nShowing 1 of 1 job\.\nOnly lookup fields .* --everywhere/);
    assert.match(everywhere, /note: As order 1100\nShowing 1 of 2 jobs\.\nFor more/);
  });

  it("cancel and retry one store's jobs, and record it", async () => {
    const job = defineJob();
    const { database, platform, jobs, globex } = await open({ plugins: [job] });
    const [first, last] = await jobs.scheduleMany(job, times(3));
    const other = await globex.jobs.schedule(job);
    const cli = newProject(database);

    assert.equal((await cli.json('jobs cancel --all -s acme')).changed, 3);
    assert.equal((await cli.json(`jobs retry ${first} -s acme`)).changed, 1);
    const again = await cli.begin(`jobs cancel ${last} -s acme`).ended;
    assert.deepEqual([again.code, /its state is cancelled/.test(again.stdout)], [2, true]);
    assert.equal((await jobs.get(first)).state, 'enqueued');
    assert.equal((await globex.jobs.get(other)).state, 'enqueued');
    assert.deepEqual(await trailOf(platform), ['job.cancel', 'job.retry']);
  });

  it('change schedules, and register a new plugin but not an older copy of a deployed one', async () => {
    const sweep = defineRecurring(JobSchedule.daily('04:00'), undefined, { name: 'Sweep carts' });
    const { database, platform, schedules } = await open({ plugins: [sweep] });
    const old = { ...sweep, name: 'Old name', defaultSchedule: JobSchedule.everyHours(1) };
    const source = (job) => `export default { ...${JSON.stringify(job)}, execute() {} };`;
    const cli = newProject(database, {
      'plugins/old.ts': source(old),
      'plugins/new.ts': source(defineJob()),
    });

    await Promise.all([
      cli.text('schedule test-job -s acme'),
      cli.text('schedules set sweep-carts weekly mon 9:30 -s acme'),
    ]);
    await cli.text('schedules pause sweep-carts -s acme');
    const { name, defaultSchedule, schedule, paused } = await schedules.get(sweep);
    assert.deepEqual(
      [name, defaultSchedule, schedule, paused],
      ['Sweep carts', sweep.defaultSchedule, JobSchedule.weekly(['mon'], '09:30'), true],
    );
    assert.deepEqual(await trailOf(platform), ['schedule.pause', 'schedule.set']);
  });

  it('add and change a store, and record only what changed', async () => {
    const { database, platform } = await open();
    const cli = newProject(database);
    await Promise.all(['add initech', 'add acme'].map((words) => cli.text(`stores ${words}`)));
    await Promise.all(
      ['initech', 'acme'].map((id) => cli.text(`stores set ${id} --time-zone europe/istanbul`)),
    );

    const entries = await new AuditTrail(platform[CORE].database, 'initech').list({ limit: 20 });
    const inZone = (timeZone) => ({ name: 'initech', timeZone });
    assert.deepEqual(
      entries.map(({ action, before, after }) => [action, before, after]),
      [
        ['store.set', inZone('UTC'), inZone('Europe/Istanbul')],
        ['store.add', undefined, inZone('UTC')],
      ],
    );
    assert.deepEqual(await trailOf(platform), []);
  });

  it('give a token a reach, scopes and an expiry', async () => {
    const ship = defineJob(undefined, { name: 'Ship' });
    const { database } = await open({ plugins: [ship] });
    const cli = newProject(database);
    const token = await cli.json('tokens add erp -s acme --merchant --job ship --expires-in 1d');
    assert.deepEqual([token.reach, token.jobTypeIds, token.routingKeys], ['merchant', [ship.jobTypeId], []]);
    assert.equal(Math.round((Date.parse(token.expiresAt) - Date.now()) / 3_600_000), 24);
  });

  it('add users and tokens that work', async () => {
    const { database, platform } = await open();
    const cli = newProject(database);
    const [ann, bo, token] = await Promise.all([
      cli.json('users add ann --role operator'),
      cli.json('users add bo -s acme --password-stdin', { input: 'a long password\r\n' }),
      cli.json('tokens add erp -s acme --read-only'),
    ]);
    const users = new Users(platform[CORE].database);
    assert.equal(await users.hasPassword('ann', ann.password), true);
    assert.equal(await users.hasPassword('bo', 'a long password'), true);
    assert.equal(bo.password, undefined);

    const tokens = new ApiTokens(platform[CORE].database);
    assert.equal((await tokens.authenticate(token.secret)).readOnly, true);
    await cli.text(`tokens revoke ${token.id} -s acme`);
    assert.equal(await tokens.authenticate(token.secret), undefined);
    assert.deepEqual(await trailOf(platform), ['token.create', 'token.revoke', 'user.add']);
  });

  it('explain mistakes, with no stack trace', async () => {
    const { database } = await open({ plugins: [defineJob()] });
    const cli = newProject(database, { 'typo.ts': 'export default { prot: 1 };' });
    await Promise.all([
      cli.refuses('jobs list', /--store: acme, globex/),
      cli.refuses(
        'schedule tset-job -s acme --json',
        /"code":"unknown_job_type".*The nearest is \\"Test job/,
      ),
      cli.refuses('jobs cancel --state scheduled -s acme', /ids, or --all/),
      cli.refuses('stores list -c typo.ts', /typo\.ts: There is no option 'prot'/),
      cli.refuses(`stores list --database-url postgres:///x?host=${cli.folder}`, /unavailable/, 3),
    ]);
  });
});
