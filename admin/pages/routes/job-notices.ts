import { emptyTally, type JobAction, type Tally } from '../../actions/jobs.js';
import type { Notice } from '../web/page.js';

const CAVEATS = [
  'stopping',
  'undoing',
  'workDone',
  'forbidden',
  'overtaken',
  'parentCancelled',
  'parentDeleted',
  'erased',
] as const;

/**
 * What to say once an action has been taken: a sentence for each thing that became of some of the jobs. `counted` is
 * how many a question had said that it would apply to.
 */
export function noticeOf(action: JobAction, tally: Tally = emptyTally(), counted = 0): Notice {
  const sentence = (name: string, count: number) =>
    count > 0 ? [{ name: `jobs.${name}`, values: { count } }] : [];
  const counts = { ...tally, stopping: tally.stopping - tally.undoing };
  const messageOf = (name: string) =>
    name === 'undoing' && action === 'delete' ? 'undoingNotDeleted' : name;
  const caveats = CAVEATS.flatMap((name) => sentence(messageOf(name), counts[name]));
  const explained = CAVEATS.reduce((sum, name) => sum + counts[name], tally.changed - tally.stopping);
  if (explained > 0) caveats.push(...sentence('movedOn', counted - explained));
  const [first, ...also] = [...sentence(action, tally.changed - tally.stopping), ...caveats];
  if (first === undefined) return { name: 'jobs.none', tone: 'warn' };
  return { ...first, also, tone: caveats.length > 0 ? 'warn' : 'good' };
}
