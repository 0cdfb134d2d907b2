import { ALERT_EXCHANGE } from '../../../platform/index.js';
import { defineJob } from '../../support/platform.js';

export const ERP = { id: 'erp', name: 'Acme ERP' };

export const STORES = [{ id: 'acme' }, { id: 'globex' }];

/** Stands in for a service. It throws `trouble` at the store "acme" while that is set, and notes every call. */
export function otherSide() {
  const side = {
    trouble: new Error('connect ECONNREFUSED'),
    calls: [],
    count: (tenantId = 'acme') => side.calls.filter((call) => call.tenantId === tenantId).length,
    call: ({ tenantId, data }) => {
      side.calls.push({ tenantId, data });
      if (data.bad) throw new Error('This one is bad.');
      if (side.trouble && tenantId === 'acme') throw side.trouble;
    },
  };
  return side;
}

/** A subscriber to every alert. */
export function alertListener(more = {}) {
  const alerts = [];
  const job = defineJob(({ data, event }) => void alerts.push({ key: event.routingKey, ...data }), {
    subscriptions: [{ exchange: ALERT_EXCHANGE, topic: '#' }],
    ...more,
  });
  return { alerts, job };
}

/** Installs the integration in these stores, or saves its settings again. */
export async function install(platform, ids = ['acme', 'globex']) {
  for (const id of ids) await platform.forTenant(id).integrations.install(ERP.id);
}
