import type { Job } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { Batcher } from '../support/batcher.js';
import { refuseIfMoved } from '../tenants/departures.js';
import { jobFrom, type JobRow } from './find-job.js';

/** A job with its errors and log lines can take megabytes. */
const JOBS_PER_STATEMENT = 20;

const findEachJob = defineRoutine('find_each_job', { tenants: 'text[]', ids: 'bigint[]' }).returning<
  (JobRow | null)[]
>();

/** Reads jobs for many callers at once, such as those that poll over HTTP. Reads share statements. */
export class JobReader {
  private readonly reads: Batcher<{ tenantId: string; id: number }, JobRow | null>;

  constructor(private readonly pool: Session) {
    this.reads = new Batcher(
      (jobs) =>
        pool.call(findEachJob, { tenants: jobs.map((job) => job.tenantId), ids: jobs.map((job) => job.id) }),
      { max: JOBS_PER_STATEMENT, sizeOf: () => 1 },
    );
  }

  /** `undefined` if the store has no such job. */
  async find(tenantId: string, id: number): Promise<Job | undefined> {
    const row = await this.reads.add({ tenantId, id });
    if (row === null) await refuseIfMoved(this.pool, tenantId);
    return jobFrom(row, tenantId, id);
  }
}
