import { type IRecurringJobPlugin, JobContext, type JobData, JobSchedule } from 'storejobs';
import { CountSales, SECTIONS } from './count-sales.js';
import { addDays, dayAt, instantsOf } from './period.js';
import { SalesReport } from './sales-report.js';
import { SendSalesReport } from './send-sales-report.js';

export { CountSales, SalesReport, SendSalesReport };

/** Each morning, starts a batch that counts yesterday's sales, and a continuation that mails them. */
export class DailySalesReport implements IRecurringJobPlugin {
  readonly jobTypeId = 'e9a3d150-74bc-4c86-9f2e-5b18c7a04d63';
  readonly name = 'Daily sales report';
  readonly description = "Mails yesterday's sales to the store.";
  readonly defaultSchedule = JobSchedule.daily('07:00');
  readonly supportedContext = JobContext.Service;
  /** Each run reports on its own day, so one run cannot make up for several. */
  readonly missedRuns = { all: 7 };

  async execute({ services, getTenant, scheduledAt, jobs, complete }: JobData): Promise<string | void> {
    const { id, timeZone } = await getTenant();
    const shop = services.demo?.shop;
    if (!shop || !(await shop.findSettings(id))) return 'This store has no demo shop to report on.';

    const day = addDays(dayAt(scheduledAt, timeZone), -1);
    const period = instantsOf(day, day, timeZone);

    // With the job's own success in the transaction, a crash cannot lead to a second report.
    await shop.knex.transaction(async (transaction) => {
      let ids: string[] = [];
      const afterBatch = await jobs.batch(
        async (batch) => {
          ids = await batch.scheduleMany(
            CountSales,
            SECTIONS.map((section) => ({ section, ...period })),
          );
        },
        { name: `Sales of ${day}`, transaction },
      );
      await jobs.schedule(SendSalesReport, { day, sectionJobIds: ids.join() }, { afterBatch, transaction });
      await complete(transaction, `Reporting on ${day}.`);
    });
  }
}
