import type { IJob, JobData } from 'storejobs';
import { choice } from '../demo-store/choice.js';
import { demoOf } from '../demo-store/services.js';
import { countSection, SECTIONS, type Table } from './count-sales.js';
import { addDays, dayAt, instantsOf } from './period.js';
import { saveReport } from './report-file.js';

const DAYS = { day: 1, week: 7, fortnight: 14 };

interface ReportData {
  period?: keyof typeof DAYS | 'month';
  day?: string;
  delivery?: 'download' | 'mail';
}

/** The first and the last day to report on. Without a day, the period is the latest that has ended. */
function daysOf({ period = 'day', day }: ReportData, today: string): [string, string] {
  if (period !== 'month') {
    const lastDay = day ?? addDays(today, -1);
    return [addDays(lastDay, 1 - DAYS[period]), lastDay];
  }
  const startOfMonth = (date: string) => `${date.slice(0, 8)}01`;
  const firstDay = startOfMonth(day ?? addDays(startOfMonth(today), -1));
  return [firstDay, addDays(startOfMonth(addDays(firstDay, 31)), -1)];
}

/** The report that a merchant runs or schedules. It is one job, so that the file is on the page that they are watching. */
export class SalesReport implements IJob<ReportData, string> {
  readonly jobTypeId = 'c41e7b02-6d93-4f58-a7b1-2e8f05d9c364';
  readonly name = 'Sales report';
  readonly description = 'Makes a report of a day, a week, a fortnight or a month, to download.';
  readonly merchantsMay = ['see', 'retry', 'cancel', 'run'];
  readonly lookupFields = ['day'];
  readonly dataSchema = {
    type: 'object',
    properties: {
      period: {
        title: 'Period',
        translations: { 'zh-CN': { title: '时间范围' } },
        default: 'day',
        oneOf: [
          choice('day', 'One day', '一天'),
          choice('week', '7 days', '7 天'),
          choice('fortnight', '14 days', '14 天'),
          choice('month', 'A calendar month', '一个自然月'),
        ],
      },
      day: {
        type: 'string',
        format: 'date',
        pattern: '^[12]',
        title: 'Day',
        description:
          'The last day of the period, or any day of the month. For yesterday or last month, as in a schedule, leave it empty.',
        translations: {
          'zh-CN': {
            title: '日期',
            description: '时间范围的最后一天，或该月的任意一天。留空表示昨天或上个月，用于计划时请留空。',
          },
        },
      },
      delivery: {
        title: 'Delivery',
        translations: { 'zh-CN': { title: '获取方式' } },
        default: 'download',
        oneOf: [
          choice('download', 'Download', '下载'),
          choice('mail', 'Download, and mail to the store', '下载，并发邮件给店铺'),
        ],
      },
    },
  };

  async execute(job: JobData<ReportData>): Promise<string> {
    const { tenantId, jobId, data, services, scheduledAt, getTenant } = job;
    const { shop, mailer } = demoOf(services);
    const { timeZone } = await getTenant();
    const days = daysOf(data, dayAt(scheduledAt, timeZone));
    const instants = instantsOf(...days, timeZone);

    // In one snapshot, the sections agree even about a day on which orders are still coming in.
    const sections: Table[] = [];
    await shop.knex.transaction(
      async (transaction) => {
        for (const section of SECTIONS)
          sections.push(await countSection(transaction, tenantId, { section, ...instants }));
      },
      { isolationLevel: 'repeatable read', readOnly: true },
    );

    const { mail } = await saveReport(job, days, sections);
    if (data.delivery === 'mail') await mailer.send({ id: `${tenantId}-sales-job-${jobId}`, ...mail });
    return mail.subject;
  }
}
