import { stringify } from 'csv-stringify/sync';
import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import { formatMoney } from '../demo-store/money.js';
import { demoOf } from '../demo-store/services.js';
import type { Table } from './count-sales.js';

interface ReportData {
  day: string;
  /** Between commas, the totals first. */
  sectionJobIds: string;
}

/** The continuation of a report's batch. It runs once every section has succeeded. */
export class SendSalesReport implements IJob<ReportData> {
  readonly jobTypeId = '6a80e2d9-b347-4c1f-95d8-0e4c2b7f3a61';
  readonly name = 'Send sales report';
  readonly description = 'Puts the sections of a sales report together, and mails it to the store.';
  readonly lookupFields = ['day'];
  readonly dataSchema = {
    type: 'object',
    required: ['day', 'sectionJobIds'],
    properties: { day: { type: 'string', format: 'date' } },
  };

  async execute(job: JobData<ReportData>): Promise<void> {
    const { tenantId, data, services, jobs, eventLog } = job;
    const sections: Table[] = [];
    for (const id of data.sectionJobIds.split(',')) {
      const { result } = (await jobs.get(id)) ?? {};
      if (!Array.isArray(result))
        throw new NonRetryableError(`Job ${id} no longer has its section of the report.`);
      sections.push(result as Table);
    }

    const { from, currency } = await letterheadOf(job);
    const [orders, sales] = sections[0]![1] as [number, number];
    const summary = `${orders} ${orders === 1 ? 'order' : 'orders'}, ${formatMoney(sales * 100, currency)}`;
    const rows = [[from.name, data.day, currency], ...sections.flatMap((section) => [[], ...section])];
    // Customers choose their own names, and a spreadsheet would run one that looks like a formula.
    const content = stringify(rows, {
      bom: true,
      record_delimiter: 'windows',
      escape_formulas: true,
      quoted_string: true,
    });

    await demoOf(services).mailer.send({
      id: `${tenantId}-sales-${data.day}`,
      from,
      to: from,
      subject: `Sales of ${data.day}: ${summary}`,
      text: `${from.name} had ${summary} on ${data.day}. The details are attached.\n`,
      attachments: [{ filename: `sales-${data.day}.csv`, content }],
    });
    await eventLog.write(`Sent the sales report for ${data.day}: ${summary}.`, { category: 'Reports' });
  }
}
