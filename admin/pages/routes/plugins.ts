import { HELD_JOB_CHOICES } from '../../../platform/contract/plugin-service.js';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import type { Confirmation } from '../../actions/counted-jobs.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask, BUDGET_MS, confirmationOf, dependantsInWords, notesOn } from './confirm.js';

async function pluginOf(page: Page, { plugins }: Scope) {
  return found((await plugins.list()).find((type) => type.id === page.param('type')));
}

type Plugin = Awaited<ReturnType<typeof pluginOf>>;

function heldInWords({ words }: Page, held: { heldJobs: number; heldJobsCapped: boolean }) {
  if (held.heldJobs === 0) return undefined;
  return words.t(held.heldJobsCapped ? 'plugins.heldAtLeast' : 'plugins.held', { count: held.heldJobs });
}

/** Tells an operator what the store's own people can do with a plugin. */
function rightsInWords({ words }: Page, { merchantsMay }: Plugin): string {
  if (merchantsMay.length === 0) return words.t('plugins.hidden');
  const rights = words.list(merchantsMay.map((right) => words.t(`plugins.right.${right}`)));
  return words.t('plugins.merchantsMay', { rights });
}

async function listPlugins(page: Page, scope: Scope): Promise<void> {
  const plugins = (await scope.plugins.list()).map((type) => ({
    ...type,
    held: heldInWords(page, type),
    canSwitch: type.rights.includes('disable'),
    rightsInWords:
      page.access!.role === 'operator' && scope.tenantId !== PLATFORM_TENANT_ID && rightsInWords(page, type),
  }));
  page.render('plugins', {
    section: 'plugins',
    plugins,
    hasActions: plugins.some(({ canSwitch }) => canSwitch),
  });
}

async function disable(page: Page, scope: Scope): Promise<void> {
  const plugin = await pluginOf(page, scope);
  await scope.plugins.disable(plugin);
  page.redirect(page.storeUrl(['plugins']), { name: 'plugin.disable', values: { name: plugin.name } });
}

/** Asks what to do with a plugin's held jobs and gives true, unless it has none. */
async function askAboutHeld(page: Page, scope: Scope, plugin: Plugin): Promise<boolean> {
  const counted = await scope.plugins.countHeld(plugin, BUDGET_MS);
  const { question, count, isAll, dependants } = counted;
  if (count === 0) return false;
  page.render('enable-plugin', {
    section: 'plugins',
    title: page.words.t('plugins.enableTitle', { name: plugin.name }),
    id: plugin.id,
    question,
    isAll,
    canDiscard: plugin.rights.includes('cancel'),
    held: page.words.t('plugins.held', { count }),
    notes: notesOn(page, counted),
    dependants: dependantsInWords(page, dependants, 'plugins.dependants'),
  });
  return true;
}

async function discard(page: Page, scope: Scope, plugin: Plugin, confirmation: Confirmation): Promise<void> {
  // Jobs that there was no time to count get a question of their own.
  const more = page.form.text('more');
  const result = await scope.plugins.discard(plugin, confirmation, {
    budgetMs: BUDGET_MS,
    thenEnable: !more,
  });
  const back = page.storeUrl(['plugins']);
  const values = { name: plugin.name, count: (page.form.count('discarded') ?? 0) + result.discarded };
  if (result.outcome === 'unfinished') {
    const fields = { heldJobs: 'discard', discarded: values.count, more, ...result.next };
    return ask(page, { name: 'discardMore', values, back, fields });
  }
  const name = { enabled: 'discarded', enabledMeanwhile: 'enabledMeanwhile', discarded: 'partlyDiscarded' };
  const tone = result.outcome === 'enabled' ? 'good' : 'warn';
  page.redirect(back, { name: `plugin.${name[result.outcome]}`, values, tone });
}

/** Held jobs are said to run only if nothing else holds them. */
function noticeOfEnabling({ heldJobs, served }: Plugin, { store }: Scope): string {
  if (heldJobs === 0) return 'enable';
  if (store.suspended) return 'enableSuspended';
  return served ? 'enableHeld' : 'enableUnserved';
}

async function enable(page: Page, scope: Scope): Promise<void> {
  const choice = page.form.choice('heldJobs', HELD_JOB_CHOICES);
  const plugin = await pluginOf(page, scope);
  const confirmation = confirmationOf(page);
  if (choice === 'discard' && confirmation) return discard(page, scope, plugin, confirmation);
  if (choice !== 'run' && (await askAboutHeld(page, scope, plugin))) return;

  await scope.plugins.enable(plugin);
  const name = `plugin.${noticeOfEnabling(plugin, scope)}`;
  page.redirect(page.storeUrl(['plugins']), { name, values: { name: plugin.name } });
}

/** Turning plugins on and off for one store. */
export const pluginRoutes = [
  storeRoute('GET /plugins', 'viewer', listPlugins),
  storeRoute('POST /plugins/:type/enable', 'admin', enable),
  storeRoute('POST /plugins/:type/disable', 'admin', disable),
];
