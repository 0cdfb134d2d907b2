import type { AuditChange, AuditValue } from '../../actions/reports.js';
import { erasedInWords } from './erasure-words.js';
import { scheduleInWords } from './schedule-words.js';
import type { Words } from './words.js';

function valueInWords(words: Words, value: AuditValue = {}): string {
  const { schedule, status, until, state, jobs, schedules, role, maxConcurrency, weight } = value;
  const parts = [
    value.name,
    value.question,
    value.comment,
    value.timeZone,
    value.database,
    schedule && scheduleInWords(words, schedule),
    status && !until && words.t(`status.${status}`),
    until && words.t('schedule.pausedUntil', { time: words.format(new Date(until), 'full') }),
    state && words.t(`state.${state}`),
    jobs !== undefined && words.t('count.jobs', { count: jobs }),
    value.heldJobsKept && words.t('audit.heldJobsKept'),
    value.discarded && words.t('audit.discarded', { count: value.discarded }),
    schedules !== undefined && words.t('count.schedules', { count: schedules }),
    value.settings && words.list([...value.settings]),
    value.fields?.length && words.t('audit.fields', { names: words.list(value.fields) }),
    value.cancelled && words.t('audit.outcome.cancel', { count: value.cancelled }),
    value.erased && erasedInWords(words, value.erased),
    role && words.t(`role.${role}`),
    value.reach === 'operator' && words.t('tokens.ofPlatform'),
    maxConcurrency === null && words.t('settings.noCap'),
    typeof maxConcurrency === 'number' && words.t('audit.cap', { count: maxConcurrency }),
    weight !== undefined && words.t('audit.weight', { count: weight }),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** A change to jobs is recorded as their number, and the action says what became of them. */
function outcomeInWords(
  words: Words,
  verb: string,
  { jobs = 0, undoing = 0, fromStep, onlyUndos }: AuditValue,
): string {
  if (onlyUndos) return words.t('audit.outcome.onlyUndos');
  if (fromStep !== undefined) return words.t('audit.outcome.fromStep', { step: fromStep });
  const parts = [
    (jobs > undoing || undoing === 0) && words.t(`audit.outcome.${verb}`, { count: jobs - undoing }),
    undoing > 0 && words.t('audit.outcome.undoing', { count: undoing }),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** What something was and what it became, in the reader's language. */
export function changeInWords(words: Words, { action, before, after }: AuditChange) {
  const verb = action === 'job.cancel' && before?.state === 'processing' ? 'stop' : action.split('.')[1];
  const outcome = after?.jobs !== undefined && outcomeInWords(words, verb!, after);
  return { before: valueInWords(words, before), after: outcome || valueInWords(words, after) };
}
