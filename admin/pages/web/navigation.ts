import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import type { Access } from '../../access/access.js';
import { urlOf } from './urls.js';

/** A group of links in the side bar. Each `name` is that of a message under `nav`, and of an icon. */
export interface NavGroup {
  name: string;
  links: { name: string; url: string }[];
}

/** The pages that someone can go to from one of this store's, or from one of the platform's. */
export function navigation(base: string, access: Access, storeId: string, standalone: boolean): NavGroup[] {
  const inStore = (names: (string | false)[]) =>
    names
      .filter((name) => name !== false)
      .map((name) => ({
        name,
        url: urlOf(base, name === 'overview' ? ['stores', storeId] : ['stores', storeId, name]),
      }));
  const isPlatform = storeId === PLATFORM_TENANT_ID;
  const isOperator = access.role === 'operator';
  const canChange = access.role !== 'viewer';

  const work = inStore([
    'overview',
    canChange && 'run',
    'schedules',
    'jobs',
    'failures',
    'approvals',
    'batches',
    'events',
    'log',
  ]);
  const setUp = inStore([
    'plugins',
    !isPlatform && 'integrations',
    standalone && canChange && !isPlatform && 'users',
    canChange && !isPlatform && 'tokens',
    canChange && !isPlatform && 'erasures',
    isOperator && !isPlatform && 'settings',
    'audit',
  ]);
  const operators = { name: 'operators', url: urlOf(base, ['stores', storeId, 'users']) };
  const everyStore = [
    { name: 'stores', url: urlOf(base, []) },
    { name: 'nodes', url: urlOf(base, ['nodes']) },
    { name: 'unserved', url: urlOf(base, ['unserved']) },
  ];
  return [
    ...(isPlatform ? [{ name: 'operations', links: everyStore }] : []),
    { name: isPlatform ? 'platformWide' : 'work', links: work },
    { name: 'setUp', links: isPlatform && standalone ? [operators, ...setUp] : setUp },
  ];
}
