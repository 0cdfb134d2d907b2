import { isStoreJobsError } from '../../../platform/contract/errors.js';
import type { Job } from '../../../platform/contract/job.js';
import type { Page } from '../web/page.js';
import type { Scope } from '../web/route.js';

type Origins = Partial<
  Pick<Job, 'jobTypeId' | 'name' | 'scheduleId' | 'eventId' | 'batchId' | 'after' | 'afterBatch'>
>;
type Section = 'schedules' | 'events' | 'batches' | 'jobs';

async function hasSchedule({ schedules }: Scope, id: string): Promise<boolean> {
  try {
    await schedules.get(id);
    return true;
  } catch (error) {
    if (isStoreJobsError(error, 'unknown_schedule')) return false;
    throw error;
  }
}

const EXISTS: Record<Section, (scope: Scope, id: string) => Promise<boolean>> = {
  schedules: hasSchedule,
  events: async ({ reports }, id) => (await reports.events().get(id)) !== undefined,
  batches: async ({ batches }, id) => (await batches.get(id)) !== undefined,
  jobs: async ({ jobs }, id) => (await jobs.existing([id])).has(id),
};

/** Where a job or a batch came from, as the `origins` partial takes it. What is no longer there has no `url`. */
export async function originsOf(page: Page, scope: Scope, of: Origins) {
  const numbered = (kind: string) => (id: string) => page.words.t(`${kind}.number`, { id });
  const all: [role: string, Section, id: string | undefined, nameOf: (id: string) => string | undefined][] = [
    ['schedule', 'schedules', of.scheduleId, (id) => (id === of.jobTypeId ? of.name : id)],
    ['event', 'events', of.eventId, numbered('events')],
    ['batch', 'batches', of.batchId, numbered('batch')],
    ['parent', 'jobs', of.after, numbered('job')],
    ['parent', 'batches', of.afterBatch, numbered('batch')],
  ];
  const origins = [];
  for (const [role, section, id, nameOf] of all) {
    if (id === undefined) continue;
    const exists = await EXISTS[section](scope, id);
    origins.push({ role, name: nameOf(id), url: exists ? page.storeUrl([section, id]) : undefined });
  }
  return origins;
}
