// What the manual's samples take for granted: the package's names, a platform, and some jobs.
import type * as hooks from 'node:async_hooks';
import type Koa from 'koa';
import type { Knex } from 'knex';
import type * as api from 'storejobs';

type JobClass<Data extends Record<string, string>, Result = unknown> = new () => api.IJob<Data, Result>;

declare global {
  type IJob<Data extends Record<string, string> = api.Dictionary> = api.IJob<Data>;
  type IRecurringJobPlugin = api.IRecurringJobPlugin;
  type JobData<Data = api.Dictionary, Settings = api.IntegrationSettings> = api.JobData<Data, Settings>;
  type Middleware = api.Middleware;
  const AsyncLocalStorage: typeof hooks.AsyncLocalStorage;
  const createPlatform: typeof api.createPlatform;
  const JobContext: typeof api.JobContext;
  const JobSchedule: typeof api.JobSchedule;
  const RetryLaterError: typeof api.RetryLaterError;

  const app: Koa;
  const knex: Knex;
  const database: string;
  const plugins: api.PluginSource[];
  const services: api.HostServices;
  const platform: api.Platform;
  const jobs: api.JobService;
  const schedules: api.ScheduleService;
  const jobTypeId: string;
  const orderId: string;

  const CleanUp: JobClass<{}>;
  const ExportFeed: JobClass<{ channel: string }>;
  const ExportOrders: JobClass<{ day: string }>;
  const FulfilOrder: JobClass<{ orderId: string }>;
  const MailExport: JobClass<{}>;
  const NightlyReport: JobClass<{}>;
  const PrintLabel: JobClass<{ orderId: string }, string>;
  const QuoteShipping: JobClass<{ cartId: string }, number>;
  const Reindex: JobClass<{}>;
  const RemindCart: JobClass<{ cartId: string }>;
  const SendReceipt: JobClass<{ orderId: string }>;
  const UpdateStock: JobClass<{ sku: string; level: string }>;

  interface Orders {
    find(id: string): Promise<object | undefined>;
  }
  interface Mailer {
    sendReceipt(order: object, options: { signal: AbortSignal }): Promise<void>;
  }
}
