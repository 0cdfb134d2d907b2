import { randomBytes } from 'node:crypto';
import { drain } from '../drain.js';
import { queryOnce } from '../../support/postgres-tools.js';

const ERP = {
  id: 'erp',
  name: 'ERP',
  settingsSchema: {
    type: 'object',
    properties: { account: { type: 'string' }, apiKey: { type: 'string', writeOnly: true } },
  },
};

export const integration = [
  {
    name: 'integration-drain',
    title: 'draining jobs that read a secret of their store, beside plain jobs',
    async run(url) {
      // Whichever comes second has the warmer process.
      const own = await drain(url, {
        job: { integration: ERP },
        options: { encryptionKeys: [randomBytes(32).toString('base64')] },
        execute: ({ settings }) => settings.apiKey.length,
        async before({ stores }) {
          for (const { tenantId, integrations } of stores) {
            await integrations.install(ERP, { account: tenantId, apiKey: randomBytes(24).toString('hex') });
          }
        },
      });
      await queryOnce(url, 'DROP SCHEMA storejobs CASCADE');
      const plain = await drain(url, {});
      return {
        ...own,
        'plain jobs/s': plain['jobs/s'],
        '% of plain': (100 * own['jobs/s']) / plain['jobs/s'],
      };
    },
  },
];
