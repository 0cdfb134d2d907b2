import type { Dictionary } from '../../../platform/contract/dictionary.js';
import { JOB_STATES } from '../../../platform/contract/job.js';
import type { JobSummary } from '../../../platform/queue/job-finder.js';
import { storableText } from '../../../platform/support/text.js';
import type { Page } from '../web/page.js';
import type { Scope } from '../web/route.js';

const FIELDS_SHOWN = 3;
const LONGEST_SHOWN = 60;

/** How many members or continuations a page lists, before it links to the rest. */
export const RELATIVES_SHOWN = 20;

/** Data as the `data-fields` partial takes it. */
export function fieldsOf(data: Dictionary): { name: string; value: string }[] {
  return Object.entries(data).map(([name, value]) => ({ name, value }));
}

/** The first few fields of some data. */
export function glimpse(data: Dictionary) {
  return fieldsOf(data)
    .slice(0, FIELDS_SHOWN)
    .map(({ name, value }) => ({ name, value: storableText(value, LONGEST_SHOWN) }));
}

/** Jobs as the `job-table` partial takes them. A field in which a search has matched is shown only as that match. */
export function jobRows(jobs: readonly JobSummary[]) {
  return jobs.map((job) => ({
    ...job,
    fields: glimpse(job.data ?? job.dataPreview ?? {}).filter(({ name }) =>
      job.matches.every(({ field }) => field !== name),
    ),
  }));
}

/** Gives a function that gives the address of any of these jobs, unless it has been deleted or has expired. */
export async function jobUrls(page: Page, scope: Scope, ids: readonly string[]) {
  const existing = await scope.jobs.existing(ids);
  return (id: string) => (existing.has(id) ? page.storeUrl(['jobs', id]) : undefined);
}

/** The rows of the first of these jobs, in order of id. */
export async function rowsOfJobs(scope: Scope, all: readonly (string | number)[]) {
  const ids = all.slice(0, RELATIVES_SHOWN).map(Number);
  if (ids.length === 0) return [];
  const { jobs } = await scope.jobs.find({ states: JOB_STATES, ids }, { limit: ids.length });
  return jobRows(jobs.sort((a, b) => Number(a.id) - Number(b.id)));
}
