import assert from 'node:assert/strict';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { launch, outputOf } from '../admin/cli/command.js';
import { newClusterFolder, newDatabase } from '../support/cluster.js';
import { inState, usePlatforms } from '../support/platform.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const SOURCES = [
  '.ci',
  'admin',
  'migrations',
  'platform',
  'plugins',
  'package.json',
  'tsconfig.json',
  'LICENSE',
];
const HOST_TSCONFIG = {
  compilerOptions: {
    strict: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
    skipLibCheck: false,
  },
  include: ['app.mts', 'plugins'],
};

describe('the packed package', function () {
  this.timeout(180_000);
  const open = usePlatforms();
  const running = [];
  let scratch;
  let cwd;

  function begin(command, env = {}) {
    running.push(launch(command, { cwd, env }));
    return running.at(-1);
  }
  const storejobs = (line) => begin([join(cwd, 'node_modules/.bin/storejobs'), ...line.split(' ')]);

  before(async () => {
    scratch = await newClusterFolder();
    // Packing builds, and the checkout's own dist/ may be in use.
    const copy = join(scratch.folder, 'copy');
    for (const name of SOURCES) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
    await outputOf(launch(['npm', 'pack', '--ignore-scripts=false'], { cwd: copy }));
    const tarball = join(
      copy,
      readdirSync(copy).find((name) => name.endsWith('.tgz')),
    );

    cwd = join(scratch.folder, 'project');
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{ "type": "commonjs" }');
    // npm keeps only what the tarball needs of the lock, and finds those versions in its cache.
    cpSync(join(ROOT, 'package-lock.json'), join(cwd, 'package-lock.json'));
    await outputOf(begin(['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', tarball]));
  });
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())));
  after(() => scratch.remove());

  it('brings no tests, worked plugins or tools', () => {
    const files = readdirSync(join(cwd, 'node_modules/storejobs'), { recursive: true });
    assert.ok(files.includes('LICENSE') && files.includes('dist/platform/worker/heartbeat-thread-main.js'));
    assert.deepEqual(
      files.filter((file) => /^(dist\/)?(test|plugins)\/|checkout|(?<!\.d)\.ts$/.test(file)),
      [],
    );
    for (const name of ['mocha', 'tsx', 'typescript', 'nodemailer', 'csv-parse', 'amqplib']) {
      assert.equal(existsSync(join(cwd, 'node_modules', name)), false, name);
    }
  });

  it('goes from an empty folder to a tested plugin that has run, on the private database', async () => {
    await outputOf(storejobs('new plugin send-receipt'));
    await outputOf(storejobs('new plugin sweep-carts --recurring'));
    await outputOf(storejobs('new config'));
    assert.match(await outputOf(storejobs('test')), /pass 2/);

    const node = storejobs('start --port 0');
    const [, admin] = await node.printed(/Admin: +(\S+)/);
    assert.match(await (await fetch(admin)).text(), /Log in/);
    assert.equal(await outputOf(storejobs('stores list --json')), '[]\n');
    await outputOf(storejobs('stores add acme'));
    assert.match(await outputOf(storejobs('schedule send-receipt orderId=1 --wait')), /State +succeeded/);
    assert.equal((await node.stop('SIGINT')).code, 0);

    assert.match(await outputOf(storejobs('jobs list')), /Send receipt +succeeded/);
    assert.equal(existsSync(join(cwd, '.storejobs/data/postmaster.pid')), false);

    const plugin = join(cwd, 'plugins/send-receipt/index.ts');
    writeFileSync(plugin, readFileSync(plugin, 'utf8').replace('Handled', 'Lost'));
    assert.equal((await storejobs('test plugins/send-receipt').ended).code, 2);
  });

  it("type-checks in a host's Koa and Knex app, and runs a job from the host's transaction", async () => {
    cpSync(join(ROOT, 'test/package/host-app/app.ts'), join(cwd, 'app.mts'));
    writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify(HOST_TSCONFIG));
    await outputOf(begin([join(ROOT, 'node_modules/.bin/tsc')]));

    const database = await newDatabase();
    const host = begin([process.execPath, 'app.mjs'], { DATABASE_URL: database });
    const [origin] = await host.printed(/http:\S+/);
    const get = async (path) =>
      (await fetch(origin + path, { headers: { 'accept-language': 'zh-CN' } })).text();
    const [declined, paid] = [await get('/declined'), await get('/paid')];

    const { jobs } = await open({ database });
    assert.equal((await inState(jobs, paid, 'succeeded')).result, 'sent 1001');
    assert.equal(await jobs.get(declined), undefined);
    const page = await get('/manage/monitor/jobs');
    assert.match(page, /lang="zh-CN"/);
    assert.match(await get(/href="([^"]+\.css[^"]*)"/.exec(page)[1]), /font-family/);
    assert.match(await get('/api/v1/openapi.json'), /"openapi"/);
    assert.equal(await get('/health/ready'), '{"ready":true}');
    assert.equal((await host.stop()).code, 0);
  });
});
