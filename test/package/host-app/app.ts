// A host's own Koa and Knex app. The package test copies it beside the installed tarball, and compiles it there.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import Knex from 'knex';
import Koa from 'koa';
import { createPlatform, type IJob, type JobData } from 'storejobs';
import { createAdmin } from 'storejobs/admin';
import { createApi } from 'storejobs/api';
import { defineConfig } from 'storejobs/config';
import { createMonitoring } from 'storejobs/monitoring';

declare module 'storejobs' {
  interface HostServices {
    mailer: { send(text: string): string };
  }
}

class MailReceipt implements IJob<{ orderId: string }, string> {
  readonly jobTypeId = '7e0c5a52-41d6-4f0b-8a37-5b2c9e6d1f48';
  readonly name = 'Mail receipt';
  readonly description = 'Mails a receipt.';

  execute({ data, services }: JobData<{ orderId: string }>): string {
    return services.mailer.send(data.orderId);
  }
}

const knex = Knex({ client: 'pg', connection: process.env['DATABASE_URL']! });
const services = { mailer: { send: (text: string) => `sent ${text}` } };
const platform = await createPlatform({ database: knex, plugins: [MailReceipt], services });
await platform.tenants.add({ id: 'acme' });
const { jobs } = platform.forTenant('acme');

const app = new Koa();
app.use(createAdmin(platform, { authorize: (ctx) => ({ role: 'operator', name: ctx.ip }) }));
app.use(createApi(platform));
app.use(createMonitoring(platform));
app.use(async (ctx) => {
  const transaction = await knex.transaction();
  const id = await jobs.schedule(MailReceipt, { orderId: '1001' }, { transaction });
  await (ctx.path === '/paid' ? transaction.commit() : transaction.rollback());
  ctx.body = id;
});
await platform.start();

const server = app.listen(0, '127.0.0.1');
await once(server, 'listening');
console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

await once(process, 'SIGTERM');
server.close();
await platform.stop();
await knex.destroy();

export async function mistakes(): Promise<void> {
  // @ts-expect-error: the declared services are required.
  defineConfig({});
  // @ts-expect-error: a port is a number.
  defineConfig({ services, port: '80' });
  // @ts-expect-error: the job's data has a type.
  await jobs.schedule(MailReceipt, { order: '1' });
  // @ts-expect-error: so has Koa's context.
  createAdmin(platform, { authorize: (ctx) => ({ role: 'operator', name: ctx.status }) });
}
