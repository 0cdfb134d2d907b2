/** Does nothing, unless it is asked to loop or to tell the time. */
export default {
  jobTypeId: '00000000-0000-4000-8000-000000000000',
  name: 'Guest',
  description: '',
  async execute(job) {
    const { data } = job;
    if (data.tells) void job.services.bench.started(Number(process.hrtime.bigint()) / 1e6);
    if (data.loops) for (;;);
  },
};
