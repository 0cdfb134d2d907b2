import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { routine } from '../../platform/database/routines.js';
import { until } from '../support/until.js';
import { shortSoak } from './soak/short-soak.js';

const PATIENCE = { timeoutMs: 120_000 };

describe('the soak’s checker, on an engine that is broken on purpose', function () {
  this.timeout(300_000);
  const soak = shortSoak();
  const repairs = [];
  before(() => soak.start({ seed: 3, workers: 2 }));
  beforeEach(() => soak.load.start(60, ['slow', 'transactional']));
  afterEach(async () => {
    await soak.load.stop();
    for (const definition of repairs.splice(0)) await soak.servers.sql(definition);
  });

  async function sabotage(name, text, replacement) {
    const [{ definition }] = await soak.servers.sql('SELECT pg_get_functiondef($1::regproc) AS definition', [
      routine(name),
    ]);
    assert.ok(definition.includes(text), `${name} no longer has the text to replace`);
    repairs.push(definition);
    await soak.servers.sql(definition.replace(text, replacement));
  }

  async function isListed(name) {
    return (
      (await soak.servers.sql('SELECT FROM storejobs.nodes WHERE name = $1 AND NOT gone', [name])).length > 0
    );
  }

  /** Whether a fault does harm depends on what the process held at that moment, so it is repeated. */
  function repeatUntilFound(rules, fault) {
    const found = async () => {
      await fault();
      const { broken } = await soak.verdict();
      return rules.every((rule) => rule in broken);
    };
    return until(found, { ...PATIENCE, what: `the checker to find: ${rules.join(', ')}` });
  }

  /** Freezes a worker at work until the other has taken its jobs, and lets it finish them. */
  async function presumeDead() {
    await sleep(500);
    await soak.faults.freeze(soak.members, async (name) => {
      await until(async () => !(await isListed(name)), PATIENCE);
      await sleep(100);
    });
    await sleep(300);
  }

  it('finds late outcomes and doubled effects when fencing is gone', async () => {
    await sabotage('settle', 'AND r.node = p_node AND r.claim = o.claim', '');
    await sabotage('hold_attempt', 'IF NOT FOUND THEN', 'IF false THEN');
    await repeatUntilFound(['settled by a run that had lost it', 'effect not once'], presumeDead);
  });

  it('finds lost jobs when recovery drops what it takes back', async () => {
    await sabotage(
      'retire_node',
      'v_hints := take_back',
      'DELETE FROM running WHERE node = p_node; v_hints := take_back',
    );
    await repeatUntilFound(['lost'], presumeDead);
  });

  it('finds stuck jobs when nothing takes back a dead worker’s', async () => {
    await sabotage('take_back', 'WHERE node = p_node', 'WHERE false');
    const orphans = `
      SELECT running.id FROM storejobs.running JOIN storejobs.nodes n ON n.id = node WHERE gone AND name = $1`;
    const [{ id }] = await until(async () => {
      await sleep(500);
      const { nodeName } = soak.members[1];
      await soak.faults.killWorker();
      await until(async () => !(await isListed(nodeName)), PATIENCE);
      const rows = await soak.servers.sql(orphans, [nodeName]);
      return rows.length > 0 && rows;
    }, PATIENCE);
    await soak.drain(500);
    assert.ok((await soak.verdict()).broken.stuck.includes(id));
  });
});
