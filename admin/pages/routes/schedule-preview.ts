import { isDeepStrictEqual } from 'node:util';
import { nextRuns, runAfterOf } from '../../../platform/calendar/next-runs.js';
import { ZoneClock } from '../../../platform/calendar/zone-clock.js';
import type { JobSchedule } from '../../../platform/contract/job-schedule.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { firstNotYetRun, goesByStoreClock } from '../../../platform/schedules/zone-change.js';
import { scheduleInWords } from '../wording/schedule-words.js';
import type { Words } from '../wording/words.js';
import type { Reading } from './schedule-form.js';

const PREVIEWED_RUNS = 5;

/** The time after which a schedule's runs begin. After a change of the store's zone, its next times may have run. */
function startOf(schedule: JobSchedule, timeZone: string, info: Partial<ScheduleInfo>): Date {
  const { pausedUntil, nextRunAt, alreadyRanFor } = info;
  const start = pausedUntil ? pausedUntil.getTime() - 1 : Date.now();
  if (!goesByStoreClock(schedule)) return new Date(start);
  if (nextRunAt && isDeepStrictEqual(schedule, info.schedule))
    return new Date(Math.max(start, nextRunAt.getTime() - 1));
  if (!alreadyRanFor) return new Date(start);
  const clock = new ZoneClock(timeZone);
  const onClock = { schedule, clock, runAfter: runAfterOf(schedule, timeZone) };
  return new Date(firstNotYetRun(onClock, start, clock.wallTimeAt(alreadyRanFor.getTime())) - 1);
}

/** What the partial `next-runs` shows. A schedule that has yet to be added has no `info`. */
export function preview(words: Words, { schedule, error }: Reading, info: Partial<ScheduleInfo> = {}) {
  if (schedule === undefined) return { error };
  const { spreadKey, paused, pausedUntil, stoppedBy } = info;
  // An interval's times follow from the id that the schedule will get.
  if (schedule.kind === 'interval' && spreadKey === undefined)
    return { inWords: scheduleInWords(words, schedule), isUnplaced: true };
  const runs = nextRuns(schedule, {
    timeZone: words.timeZone,
    after: startOf(schedule, words.timeZone, info),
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
