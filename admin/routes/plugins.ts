import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import { listTypes } from '../../platform/storage/job-types.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';

/** The job types that concern this store. A store is not shown the platform's own, nor the platform a store's. */
export async function typesOf({ database, store }: Scope) {
  const isPlatform = store.id === PLATFORM_TENANT_ID;
  return (await listTypes(database, store.id))
    .filter(({ type }) => (type.recurring?.scope === 'platform') === isPlatform)
    .map(({ type: { id, name, description, recurring }, served, enabled }) => {
      return { id, name, description, served, enabled, recurring: recurring !== null };
    });
}

async function listPlugins(page: Page, scope: Scope): Promise<void> {
  page.render('plugins', { section: 'plugins', plugins: await typesOf(scope) });
}

async function switchPlugin(page: Page, scope: Scope, action: 'enable' | 'disable'): Promise<void> {
  const { id, name, enabled } = found((await typesOf(scope)).find((type) => type.id === page.param('type')));
  if (enabled !== (action === 'enable')) {
    await scope.services.plugins[action](id);
    const before = { status: enabled ? 'enabled' : 'disabled' } as const;
    await scope.record({
      action: `plugin.${action}`,
      subject: name,
      before,
      after: { status: `${action}d` },
    });
  }
  page.redirect(page.storeUrl(['plugins']), { name: `plugin.${action}`, values: { name } });
}

/** Turning plugins on and off for one store. */
export const pluginRoutes = [
  storeRoute('GET /plugins', 'viewer', listPlugins),
  storeRoute('POST /plugins/:type/enable', 'admin', (page, scope) => switchPlugin(page, scope, 'enable')),
  storeRoute('POST /plugins/:type/disable', 'admin', (page, scope) => switchPlugin(page, scope, 'disable')),
];
