import { defineRoutine } from '../../platform/database/define-routine.js';
import type { Session } from '../../platform/database/session.js';
import type { JobReader } from '../../platform/queue/job-reader.js';
import { Batcher } from '../../platform/support/batcher.js';
import { parseId } from '../../platform/support/text.js';
import { dependsOnType, isMerchant } from '../access/rights.js';
import type { ActionContext } from './context.js';

const JOBS_PER_STATEMENT = 200;

const cancelWaitingJobs = defineRoutine('cancel_waiting_jobs', {
  tenants: 'text[]',
  ids: 'bigint[]',
  actors: 'text[]',
  byMerchant: 'boolean[]',
}).returningWithHints<{ done: boolean[] }>();

/** Cancels waiting jobs for many callers at once. Their jobs and audit entries share a statement and its commit. */
export class SharedCancellations {
  private readonly requests: Batcher<{ context: ActionContext; id: number }, boolean>;

  constructor(
    pool: Session,
    private readonly reader: JobReader,
  ) {
    this.requests = new Batcher(
      async (requests) => {
        const { done } = await pool.call(cancelWaitingJobs, {
          tenants: requests.map(({ context }) => context.tenantId),
          ids: requests.map(({ id }) => id),
          actors: requests.map(({ context }) => context.actor.name),
          byMerchant: requests.map(({ context }) => isMerchant(context.actor)),
        });
        return done;
      },
      { max: JOBS_PER_STATEMENT, sizeOf: () => 1 },
    );
  }

  /**
   * False, with nothing changed, if the job is running, ended, locked or unknown, or if the actor may not cancel it.
   * `changeOne` deals with those.
   */
  async cancel(context: ActionContext, text: string): Promise<boolean> {
    context.require('admin');
    const id = parseId(text);
    return id !== undefined && (await this.mayCancel(context, id)) && this.requests.add({ context, id });
  }

  private async mayCancel(context: ActionContext, id: number): Promise<boolean> {
    if (!dependsOnType(context.actor)) return true;
    const [job, rights] = await Promise.all([this.reader.find(context.tenantId, id), context.rights()]);
    return job !== undefined && rights.may('cancel', job.jobTypeId);
  }
}
