import { randomUUID } from 'node:crypto';

const TEST_KIT = 'storejobs/testing';

/** One plugin's name in its three forms. Each has only letters, digits and its separator. */
export interface PluginName {
  title: string;
  className: string;
  folder: string;
}

/** A new `storejobs.config.ts`. */
export const CONFIG_TEMPLATE = `import { defineConfig } from 'storejobs/config';

export default defineConfig({
  // Without a database here or in DATABASE_URL, a private one is kept in .storejobs.
  // database: 'postgres://localhost/shop',
  plugins: ['./plugins'],
  port: 3000,
});
`;

function jobFiles({ title, className }: PluginName): string[] {
  const plugin = `import type { IJob, JobData } from 'storejobs';

type Data = { orderId: string };

export class ${className} implements IJob<Data> {
  // Stored jobs name their plugin by this ID, so keep it when you rename the plugin.
  readonly jobTypeId = '${randomUUID()}';
  readonly name = '${title}';
  readonly description = 'Writes a line about an order to the event log.';
  readonly dataSchema = { type: 'object', required: ['orderId'], properties: { orderId: { type: 'string' } } };

  async execute({ data, eventLog }: JobData<Data>): Promise<void> {
    await eventLog.write(\`Handled order \${data.orderId}.\`);
  }
}
`;
  return [plugin, testFile({ title, className }, `{ orderId: '1001' }`, 'Handled order 1001.')];
}

function recurringFiles({ title, className }: PluginName): string[] {
  const plugin = `import { type IRecurringJobPlugin, JobContext, type JobData, JobSchedule } from 'storejobs';

export class ${className} implements IRecurringJobPlugin {
  // Stored jobs name their plugin by this ID, so keep it when you rename the plugin.
  readonly jobTypeId = '${randomUUID()}';
  readonly name = '${title}';
  readonly description = 'Writes a line to the event log of each store.';
  readonly defaultSchedule = JobSchedule.everyMinutes(5);
  readonly supportedContext = JobContext.Service;

  async execute({ tenantId, eventLog }: JobData): Promise<void> {
    await eventLog.write(\`Ran for \${tenantId}.\`);
  }
}
`;
  return [plugin, testFile({ title, className }, `{}, { tenant: { id: 'acme' } }`, 'Ran for acme.')];
}

function testFile({ title, className }: Omit<PluginName, 'folder'>, given: string, logged: string): string {
  return `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runJob } from '${TEST_KIT}';
import { ${className} } from './index.js';

test('${title} writes to the event log', async () => {
  const run = await runJob(${className}, ${given});

  assert.ifError(run.error);
  assert.equal(run.eventLog[0]?.message, '${logged}');
});
`;
}

/** The files of a new plugin with a fresh type ID, by name. */
export function pluginFiles(name: PluginName, recurring: boolean): Record<string, string> {
  const [plugin, test] = recurring ? recurringFiles(name) : jobFiles(name);
  return { 'index.ts': plugin!, 'index.test.ts': test! };
}
