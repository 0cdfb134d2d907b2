import type { IJob, JobData } from 'storejobs';

/** The smallest job that takes data: `jobs.schedule(SampleDynamicJob, { Id: '42' })`. */
export class SampleDynamicJob implements IJob<{ Id: string }> {
  readonly jobTypeId = '5d1f0a3e-8c47-4b6a-9e21-7a3c5b9d0f12';
  readonly name = 'Sample dynamic job';
  readonly description = 'Writes the Id from its data to the event log.';
  readonly dataSchema = { type: 'object', required: ['Id'], properties: { Id: { type: 'string' } } };
  readonly merchantsMay = ['see', 'retry', 'cancel', 'run', 'disable'];

  async execute({ data, eventLog }: JobData<{ Id: string }>): Promise<void> {
    await eventLog.write(`The sample dynamic job ran with Id ${data.Id}.`, { category: 'Jobs' });
  }
}
