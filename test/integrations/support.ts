import { newEncryptionKey } from '../../platform/support/key-ring.js';
import { defineJob } from '../support/platform.js';

export const KEY = newEncryptionKey();
export const SECRET = 'sk-4f9Qz71XbW0pLm3c';

export const ERP = {
  id: 'erp',
  name: 'Acme ERP',
  settingsSchema: {
    type: 'object',
    required: ['account', 'apiKey'],
    properties: {
      account: {
        type: 'string',
        title: 'Account',
        minLength: 2,
        translations: { 'zh-CN': { title: '账号' } },
      },
      apiKey: { type: 'string', title: 'API key', writeOnly: true },
      region: { enum: ['eu', 'us'], default: 'eu', title: 'Region' },
      'page.size': { type: 'integer', minimum: 1, title: 'Page size' },
      sandbox: { type: 'boolean', default: true, title: 'Sandbox' },
    },
  },
};

export const GIVEN = { account: 'a1', apiKey: SECRET };

/** A job type of the integration above. */
export const erpJob = (execute?, more = {}) =>
  defineJob(execute, { name: 'Push order', integration: ERP, ...more });
