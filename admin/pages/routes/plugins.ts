import { HELD_JOB_CHOICES } from '../../../platform/contract/plugin-service.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask, BUDGET_MS } from './confirm.js';

async function pluginOf(page: Page, { plugins }: Scope) {
  return found((await plugins.list()).find((type) => type.id === page.param('type')));
}

function heldInWords({ words }: Page, held: { heldJobs: number; heldJobsCapped: boolean }) {
  if (held.heldJobs === 0) return undefined;
  return words.t(held.heldJobsCapped ? 'plugins.heldAtLeast' : 'plugins.held', { count: held.heldJobs });
}

async function listPlugins(page: Page, scope: Scope): Promise<void> {
  const plugins = (await scope.plugins.list()).map((type) => ({ ...type, held: heldInWords(page, type) }));
  page.render('plugins', { section: 'plugins', plugins });
}

async function disable(page: Page, scope: Scope): Promise<void> {
  const plugin = await pluginOf(page, scope);
  await scope.plugins.disable(plugin);
  page.redirect(page.storeUrl(['plugins']), { name: 'plugin.disable', values: { name: plugin.name } });
}

async function discardAndEnable(page: Page, scope: Scope): Promise<void> {
  const plugin = await pluginOf(page, scope);
  const earlier = page.form.count('discarded') ?? 0;
  const { outcome, discarded } = await scope.plugins.discardAndEnable(plugin, BUDGET_MS);
  const back = page.storeUrl(['plugins']);
  const values = { name: plugin.name, count: earlier + discarded };
  if (outcome === 'enabled') return page.redirect(back, { name: 'plugin.discarded', values });
  if (outcome === 'enabledMeanwhile')
    return page.redirect(back, { name: 'plugin.enabledMeanwhile', values, tone: 'warn' });
  ask(page, { name: 'discardMore', values, back, fields: { heldJobs: 'discard', discarded: values.count } });
}

async function enable(page: Page, scope: Scope): Promise<void> {
  const choice = page.form.choice('heldJobs', HELD_JOB_CHOICES);
  if (choice === 'discard') return discardAndEnable(page, scope);

  const plugin = await pluginOf(page, scope);
  const { id, name } = plugin;
  const hasHeld = plugin.heldJobs > 0;
  if (choice === undefined && (hasHeld || plugin.heldJobsCapped)) {
    const title = page.words.t('plugins.enableTitle', { name });
    return page.render('enable-plugin', { section: 'plugins', title, id, held: heldInWords(page, plugin) });
  }
  await scope.plugins.enable(plugin);
  const withHeld = scope.store.suspended ? 'plugin.enableSuspended' : 'plugin.enableHeld';
  page.redirect(page.storeUrl(['plugins']), { name: hasHeld ? withHeld : 'plugin.enable', values: { name } });
}

/** Turning plugins on and off for one store. */
export const pluginRoutes = [
  storeRoute('GET /plugins', 'viewer', listPlugins),
  storeRoute('POST /plugins/:type/enable', 'admin', enable),
  storeRoute('POST /plugins/:type/disable', 'admin', disable),
];
