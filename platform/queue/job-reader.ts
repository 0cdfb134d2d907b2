import type { Job } from '../contract/job.js';
import type { Session } from '../database/session.js';
import { Batcher } from '../support/batcher.js';
import { findJob } from './find-job.js';

/** A job with its errors and log lines can take megabytes. */
const JOBS_PER_STATEMENT = 20;

/** Reads jobs for many callers at once, such as those that poll over HTTP. Reads share statements. */
export class JobReader {
  private readonly shared: Session;

  constructor(pool: Session) {
    const reads = new Batcher<unknown[], unknown>(
      (calls) =>
        pool.call(
          'find_each_job',
          calls.map(([tenantId]) => tenantId),
          calls.map(([, id]) => id),
        ),
      { max: JOBS_PER_STATEMENT, sizeOf: () => 1 },
    );
    // `findJob` makes one call, to find_job.
    this.shared = {
      call: <Result>(_routine: string, ...args: unknown[]) => reads.add(args) as Promise<Result>,
      announce() {},
    };
  }

  /** `undefined` if the store has no such job. */
  find(tenantId: string, id: number): Promise<Job | undefined> {
    return findJob(this.shared, tenantId, id);
  }
}
