import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { AUDIT_ACTIONS } from '../../../admin/access/audit-trail.js';
import { loadCatalogues, readCatalogue } from '../../../admin/pages/wording/catalogues.js';
import { drawChart } from '../../../admin/pages/wording/chart.js';
import { Words } from '../../../admin/pages/wording/words.js';
import { shopPlugins } from '../../support/admin-shop.js';
import { ACME_ADMIN, visitAs } from '../../support/admin.js';
import { memoryLogger, times, usePlatforms } from '../../support/platform.js';

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');

/** Each message's key, without its plural ending, and the names of its placeholders. */
function placeholders(messages, prefix = '') {
  const entries = Object.entries(messages).flatMap(([name, value]) => {
    if (typeof value !== 'string') return [...placeholders(value, `${prefix}${name}.`)];
    const names = [...value.matchAll(/\{\{(\w+)/g)].map(([, placeholder]) => placeholder);
    return name.endsWith('_one') ? [] : [[prefix + name.replace(/_other$/, ''), names.sort()]];
  });
  return new Map(entries);
}

describe("the admin's words", () => {
  const open = usePlatforms();
  const english = placeholders(readCatalogue('en'));

  it('are all in both languages, with the same placeholders', () => {
    assert.deepEqual(placeholders(readCatalogue('zh-CN')), english);
  });

  it('cover what the pages name, every problem with a schedule and every audited action', () => {
    const files = readdirSync(new URL('../../../admin', import.meta.url), { recursive: true }).filter(
      (file) => /\.(hbs|ts)$/.test(file),
    );
    const sources = files.map((file) => read(`admin/${file}`)).join('\n');
    const problems = /interface ScheduleProblemDetails \{([^]*?)\n\}/.exec(
      read('platform/contract/schedule-error.ts'),
    )[1];
    const keys = [
      ...[...sources.matchAll(/(?:[{(]t |\.t\()'(\w+\.[\w.]+)'(?= \w+=|[,)}])/g)].map(([, key]) => key),
      ...[...problems.matchAll(/^ {2}(\w+):/gm)].map(([, problem]) => `problem.${problem}`),
      ...AUDIT_ACTIONS.map((action) => `audit.${action}`),
    ];
    assert.ok(keys.length > 200);
    assert.deepEqual(
      keys.filter((key) => !english.has(key)),
      [],
    );
  });

  it("follow the visitor's choice, then the host's, then the browser's", async () => {
    const shop = shopPlugins();
    const { platform } = await open({ plugins: [shop.feed] });
    const browsing = visitAs(platform, ACME_ADMIN);
    browsing.agent.set('Accept-Language', 'fr, zh;q=0.9, en;q=0.5');
    const page = await browsing.get('/stores/acme/schedules');
    assert.match(page.text, /<html lang="zh-CN"[^]*管理 > 监测 > <b>作业/);
    assert.match(page.says, /每周一和周四 04:30/);
    const refused = await browsing.post(`/stores/acme/schedules/${shop.feed.jobTypeId}`, {
      kind: 'cron',
      expression: '0 25 * * *',
    });
    assert.match(refused.says, /“25”不适用于“时”字段/);

    const hosted = visitAs(platform, { ...ACME_ADMIN, language: 'zh-Hans' });
    assert.match((await hosted.get('')).says, /所有作业均按时运行/);
    assert.match((await hosted.post('/preferences', { language: 'en' })).says, /All jobs are on time/);
  });

  it('label the chart at round times', () => {
    const words = new Words(loadCatalogues(memoryLogger()), 'en', 'Asia/Kolkata');
    const labels = (range, count, minutes) => {
      const startOf = (index) => new Date(Date.UTC(2030, 0, 1, 2, 30 + index * minutes));
      const runs = times(count, (index) => ({ startsAt: startOf(index), succeeded: 1, failed: 0 }));
      return drawChart(words, runs, range).bars.flatMap(({ label }) => label ?? []);
    };
    assert.deepEqual(labels('hour', 60, 1), ['08:00', '08:15', '08:30', '08:45']);
    assert.deepEqual(labels('day', 24, 60), ['12:00', '18:00', '00:00', '06:00']);
  });

  it('draw every run, however few, on a scale that holds the most', () => {
    const words = new Words(loadCatalogues(memoryLogger()), 'en', 'UTC');
    const bar = fc.record({ startsAt: fc.constant(new Date(0)), succeeded: fc.nat(1e7), failed: fc.nat(3) });
    const property = fc.property(fc.array(bar, { minLength: 7, maxLength: 7 }), (runs) => {
      for (const [index, { good, bad }] of drawChart(words, runs, 'week').bars.entries()) {
        assert.equal(parseFloat(bad.height) > 0, runs[index].failed > 0);
        assert.ok(parseFloat(good.height) + parseFloat(bad.height) <= 101.51);
      }
    });
    fc.assert(property, { seed: 6, numRuns: 50 });
  });
});
