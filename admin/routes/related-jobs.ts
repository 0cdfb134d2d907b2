import { JOB_STATES, type Job } from '../../platform/contract/job.js';
import { findJobs } from '../../platform/monitor/job-finder.js';
import type { Page } from '../web/page.js';
import type { Scope } from '../web/route.js';
import { jobRows } from './job-list.js';

/** How many members or continuations a page lists, before it links to the rest. */
export const RELATIVES_SHOWN = 20;

/** A link to where a job or a batch came from. `name` is that of a message under `job.origin`. */
export interface Origin {
  name: string;
  text: string;
  url: string;
}

/** The first of these jobs, in order of id, as the `job-table` partial takes them. */
export async function rowsOfJobs({ database, store }: Scope, all: readonly (string | number)[]) {
  const ids = all.slice(0, RELATIVES_SHOWN).map(Number);
  if (ids.length === 0) return [];
  const { jobs } = await findJobs(database, store.id, { states: JOB_STATES, ids }, { limit: ids.length });
  return jobRows(jobs.sort((a, b) => Number(a.id) - Number(b.id)));
}

/** The job or batch that this one continues. */
export function parentLinks(page: Page, { after, afterBatch }: Pick<Job, 'after' | 'afterBatch'>): Origin[] {
  const { words } = page;
  if (after)
    return [
      { name: 'parent', text: words.t('job.number', { id: after }), url: page.storeUrl(['jobs', after]) },
    ];
  if (afterBatch === undefined) return [];
  return [
    {
      name: 'parent',
      text: words.t('batch.number', { id: afterBatch }),
      url: page.storeUrl(['batches', afterBatch]),
    },
  ];
}
