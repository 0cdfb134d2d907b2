import { isStoreJobsError } from '../../../platform/contract/errors.js';
import type { Job } from '../../../platform/contract/job.js';
import type { Page } from '../web/page.js';
import type { Scope } from '../web/route.js';

type Origins = Partial<
  Pick<Job, 'jobTypeId' | 'name' | 'scheduleId' | 'eventId' | 'batchId' | 'after' | 'afterBatch'>
>;
type Section = 'schedules' | 'events' | 'batches' | 'jobs';

async function findSchedule({ schedules }: Scope, id: string) {
  try {
    return await schedules.get(id);
  } catch (error) {
    if (isStoreJobsError(error, 'unknown_schedule')) return undefined;
    throw error;
  }
}

const EXISTS: Record<Exclude<Section, 'schedules'>, (scope: Scope, id: string) => Promise<boolean>> = {
  events: async ({ reports }, id) => (await reports.events().get(id)) !== undefined,
  batches: async ({ batches }, id) => (await batches.get(id)) !== undefined,
  jobs: async ({ jobs }, id) => (await jobs.existing([id])).has(id),
};

/** Where a job or a batch came from, as the `origins` partial takes it. What is no longer there has no `url`. */
export async function originsOf(page: Page, scope: Scope, of: Origins) {
  const numbered = (kind: string) => (id: string) => page.words.t(`${kind}.number`, { id });
  const schedule = of.scheduleId === undefined ? undefined : await findSchedule(scope, of.scheduleId);
  const all: [role: string, Section, id: string | undefined, nameOf: (id: string) => string | undefined][] = [
    ['schedule', 'schedules', of.scheduleId, (id) => schedule?.label ?? (id === of.jobTypeId ? of.name : id)],
    ['event', 'events', of.eventId, numbered('events')],
    ['batch', 'batches', of.batchId, numbered('batch')],
    ['parent', 'jobs', of.after, numbered('job')],
    ['parent', 'batches', of.afterBatch, numbered('batch')],
  ];
  const origins = [];
  for (const [role, section, id, nameOf] of all) {
    if (id === undefined) continue;
    const exists = section === 'schedules' ? schedule !== undefined : await EXISTS[section](scope, id);
    origins.push({ role, name: nameOf(id), url: exists ? page.storeUrl([section, id]) : undefined });
  }
  return origins;
}
