import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { useTokens } from '../admin/rights/support.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { ID, pluginsThat } from './0.1.0/plugins.js';
import { restoreDump } from './0.1.0/restore.js';

/** Who the audit trail says made a token, and whether it then keeps its reach. The dump has "ops" and "owner". */
const MAKERS = [
  ['ops', true],
  ['deploy (command line)', true],
  ['command line', true],
  ['removed operator', true],
  ["a host's operator", true],
  ['owner', false],
  ["a host's admin", false],
  ['shop (command line)', false],
  [undefined, false],
];

const secretOf = (index) => `sj_${String(index).repeat(48)}`;
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

function entry(tenant, actor, action, subject, at = 'now()') {
  return `INSERT INTO storejobs.audit_trail (tenant, at, actor, action, subject)
          VALUES (${tenant}, ${at}, ${[actor, action, subject].map(quoted)});`;
}

/** As 0.1.0 stored them: the entry just after its token. They share a name, so only the time tells them apart. */
function oldToken([maker], index) {
  const at = `now() - interval '${index + 1} hours'`;
  return `INSERT INTO storejobs.api_tokens (tenant, name, read_only, secret_hash, ending, created_at)
          VALUES (1, 'ERP', false, '${hash('sha256', secretOf(index))}', '', ${at});
          ${maker ? entry(1, maker, 'token.create', 'ERP', `${at} + interval '1 ms'`) : ''}`;
}

describe('the rights in a database that 0.1.0 made', () => {
  const open = usePlatforms();
  const serve = useTokens();

  it('leave a token its reach only if the audit trail shows that an operator or the command line made it', async () => {
    const database = await newDatabase();
    const old = await restoreDump(database);
    const history = [
      entry(0, 'ops', 'user.remove', 'removed operator'),
      entry(2, "a host's operator", 'store.limits', 'Globex'),
      entry(1, 'owner', 'user.add', 'shop (command line)'),
    ];
    await queryOnce(database, [...MAKERS.map(oldToken), ...history].join(''));
    const { withSecret } = await serve((await open({ database })).platform);

    async function reachOf(secret) {
      const api = withSecret(secret);
      const answers = [
        await api.get('/jobs'),
        await api.post('/jobs', { jobTypeId: ID.receipt, data: { label: 'after the upgrade' } }),
        await api.post('/events', { routingKey: 'order.paid' }),
      ];
      return answers.map(({ status }) => status);
    }
    assert.deepEqual(await reachOf(old.secrets.token), [200, 403, 403]);
    for (const [index, [maker, keepsIt]] of MAKERS.entries())
      assert.deepEqual(await reachOf(secretOf(index)), keepsIt ? [200, 201, 201] : [200, 403, 403], maker);
  });

  it('hide its batches, log lines and audit entries once their types are hidden', async () => {
    const database = await newDatabase();
    await restoreDump(database);
    const plugins = pluginsThat(async () => {}).map((plugin) => ({ ...plugin, merchantsMay: [] }));
    const { platform } = await open({ database, plugins });
    const [owner, operator] = [visitAs(platform, ACME_ADMIN), visitAs(platform, OPERATOR)];
    for (const [path, trace] of [
      ['/batches', /\b[1-9]\d* of [1-9]/],
      ['/log', /#\d+/],
      ['/audit', /Tidy carts/],
    ]) {
      assert.match((await operator.get(`/stores/acme${path}`)).says, trace);
      assert.doesNotMatch((await owner.get(`/stores/acme${path}`)).says, trace);
    }
  });
});
