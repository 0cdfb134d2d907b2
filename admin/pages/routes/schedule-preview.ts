import { nextRuns } from '../../../platform/calendar/next-runs.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { scheduleInWords } from '../wording/schedule-words.js';
import type { Words } from '../wording/words.js';
import type { Reading } from './schedule-form.js';

const PREVIEWED_RUNS = 5;

/** What the partial `next-runs` shows. A schedule that has yet to be added has no `info`. */
export function preview(words: Words, { schedule, error }: Reading, info: Partial<ScheduleInfo> = {}) {
  if (schedule === undefined) return { error };
  const { spreadKey, paused, pausedUntil, stoppedBy } = info;
  // An interval's times follow from the id that the schedule will get.
  if (schedule.kind === 'interval' && spreadKey === undefined)
    return { inWords: scheduleInWords(words, schedule), isUnplaced: true };
  const runs = nextRuns(schedule, {
    timeZone: words.timeZone,
    after: pausedUntil,
    count: PREVIEWED_RUNS,
    spreadKey,
  });
  const hasSeconds = runs.some((at) => at.getUTCSeconds() !== 0);
  const hasOffsets = runs.some((at) => words.isRepeated(at) || words.offset(at) !== words.offset(runs[0]!));
  return {
    inWords: scheduleInWords(words, schedule),
    heldBy: stoppedBy ?? (paused && !pausedUntil ? 'paused' : undefined),
    runs: runs.map((at) => ({
      iso: at.toISOString(),
      day: words.format(at, 'day'),
      clock: words.format(at, hasSeconds ? 'seconds' : 'clock'),
      offset: hasOffsets && words.offset(at),
    })),
  };
}
