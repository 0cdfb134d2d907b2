import { type IRecurringJobPlugin, JobContext, type JobData, JobSchedule } from 'storejobs';

/** The smallest recurring job. Each store can give it a schedule of its own. */
export class SampleRecurringJob implements IRecurringJobPlugin {
  readonly jobTypeId = 'b7e4c9a1-2f68-4d35-8a90-1c6e3f7b5d24';
  readonly name = 'Sample recurring job';
  readonly description = 'Writes a line to the event log each time it runs.';
  readonly defaultSchedule = JobSchedule.everyMinutes(3);
  readonly supportedContext = JobContext.Service;

  async execute({ eventLog }: JobData): Promise<void> {
    await eventLog.write('The sample recurring job ran.', { category: 'Jobs' });
  }
}
