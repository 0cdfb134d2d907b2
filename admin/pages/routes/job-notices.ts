import { emptyTally, type JobAction, type Tally } from '../../actions/jobs.js';
import type { Notice } from '../web/page.js';

const CAVEATS = ['stopping', 'workDone', 'overtaken', 'parentCancelled', 'parentDeleted'] as const;

/** What to say once an action has been taken: a sentence for each thing that became of some of the jobs. */
export function noticeOf(action: JobAction, tally: Tally = emptyTally()): Notice {
  const sentence = (name: string, count: number) =>
    count > 0 ? [{ name: `jobs.${name}`, values: { count } }] : [];
  const caveats = CAVEATS.flatMap((name) => sentence(name, tally[name]));
  const [first, ...also] = [...sentence(action, tally.changed - tally.stopping), ...caveats];
  if (first === undefined) return { name: 'jobs.none', tone: 'warn' };
  return { ...first, also, tone: caveats.length > 0 ? 'warn' : 'good' };
}
