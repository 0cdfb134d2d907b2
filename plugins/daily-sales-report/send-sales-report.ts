import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { demoOf } from '../demo-store/services.js';
import type { Table } from './count-sales.js';
import { saveReport } from './report-file.js';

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

    const { summary, mail } = await saveReport(job, [data.day, data.day], sections);
    await demoOf(services).mailer.send({ id: `${tenantId}-sales-${data.day}`, ...mail });
    await eventLog.write(`Sent the sales report for ${data.day}: ${summary}.`, { category: 'Reports' });
  }
}
