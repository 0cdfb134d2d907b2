import { HELD_JOB_CHOICES } from '../../../platform/contract/plugin-service.js';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import { countHeldJobs, discardHeldJobs } from '../../../platform/plugins/held-jobs.js';
import { enablePlugin, listTypes } from '../../../platform/plugins/job-types.js';
import type { AuditValue } from '../../access/audit-trail.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask, BUDGET_MS } from './confirm.js';

/** The job types that concern this store. A store is not shown the platform's own, nor the platform a store's. */
export async function typesOf({ database, store }: Scope) {
  const isPlatform = store.id === PLATFORM_TENANT_ID;
  return (await listTypes(database, store.id))
    .filter(({ type }) => (type.recurring?.scope === 'platform') === isPlatform)
    .map(({ type: { no, id, name, description, recurring }, served, enabled }) => {
      return { no, id, name, description, served, enabled, recurring: recurring !== null };
    });
}

type Plugin = Awaited<ReturnType<typeof typesOf>>[number];

async function pluginOf(page: Page, scope: Scope): Promise<Plugin> {
  return found((await typesOf(scope)).find((type) => type.id === page.param('type')));
}

function heldInWords({ words }: Page, held: { heldJobs: number; heldJobsCapped: boolean }) {
  if (held.heldJobs === 0) return undefined;
  return words.t(held.heldJobsCapped ? 'plugins.heldAtLeast' : 'plugins.held', { count: held.heldJobs });
}

async function listPlugins(page: Page, scope: Scope): Promise<void> {
  const [types, heldOf] = await Promise.all([typesOf(scope), countHeldJobs(scope.database, scope.store.id)]);
  const plugins = types.map((type) => ({ ...type, held: heldInWords(page, heldOf(type.no)) }));
  page.render('plugins', { section: 'plugins', plugins });
}

/** Switches the plugin and records that. False if it was that way already. */
async function switchPlugin(scope: Scope, plugin: Plugin, enabled: boolean, more?: AuditValue) {
  if (!(await scope.database.call(enablePlugin, { tenantId: scope.store.id, type: plugin.no, enabled })))
    return false;
  await scope.record({
    action: enabled ? 'plugin.enable' : 'plugin.disable',
    subject: plugin.name,
    before: { status: enabled ? 'disabled' : 'enabled' },
    after: { status: enabled ? 'enabled' : 'disabled', ...more },
  });
  return true;
}

async function disable(page: Page, scope: Scope): Promise<void> {
  const plugin = await pluginOf(page, scope);
  await switchPlugin(scope, plugin, false);
  page.redirect(page.storeUrl(['plugins']), { name: 'plugin.disable', values: { name: plugin.name } });
}

async function discardAndEnable(page: Page, scope: Scope, plugin: Plugin): Promise<void> {
  const { name } = plugin;
  const earlier = page.form.count('discarded') ?? 0;
  const endsAt = performance.now() + BUDGET_MS;
  let discarded = 0;
  let isFinished: boolean;
  let isSwitched = false;
  try {
    isFinished = await discardHeldJobs(scope.database, scope.store.id, plugin.no, (count) => {
      discarded += count;
      return performance.now() < endsAt;
    });
    isSwitched = isFinished && (await switchPlugin(scope, plugin, true, { discarded }));
  } finally {
    // These jobs are cancelled even if time ran out, a statement failed or someone else enabled the plugin.
    if (!isSwitched && discarded > 0) {
      await scope.record({ action: 'job.cancel', subject: name, after: { jobs: discarded } });
    }
  }

  const back = page.storeUrl(['plugins']);
  const values = { name, count: earlier + discarded };
  if (!isFinished) {
    const fields = { heldJobs: 'discard', discarded: values.count };
    return ask(page, { name: 'discardMore', values, back, fields });
  }
  if (!isSwitched) return page.redirect(back, { name: 'plugin.enabledMeanwhile', values, tone: 'warn' });
  page.redirect(back, { name: 'plugin.discarded', values });
}

async function enable(page: Page, scope: Scope): Promise<void> {
  const plugin = await pluginOf(page, scope);
  const choice = page.form.choice('heldJobs', HELD_JOB_CHOICES);
  if (choice === 'discard') return discardAndEnable(page, scope, plugin);

  const { id, name } = plugin;
  const held = (await countHeldJobs(scope.database, scope.store.id))(plugin.no);
  if (choice === undefined && (held.heldJobs > 0 || held.heldJobsCapped)) {
    const title = page.words.t('plugins.enableTitle', { name });
    return page.render('enable-plugin', { section: 'plugins', title, id, held: heldInWords(page, held) });
  }
  const hasHeld = held.heldJobs > 0;
  await switchPlugin(scope, plugin, true, hasHeld ? { heldJobsKept: true } : {});
  const withHeld = scope.store.suspended ? 'plugin.enableSuspended' : 'plugin.enableHeld';
  page.redirect(page.storeUrl(['plugins']), { name: hasHeld ? withHeld : 'plugin.enable', values: { name } });
}

/** Turning plugins on and off for one store. */
export const pluginRoutes = [
  storeRoute('GET /plugins', 'viewer', listPlugins),
  storeRoute('POST /plugins/:type/enable', 'admin', enable),
  storeRoute('POST /plugins/:type/disable', 'admin', disable),
];
