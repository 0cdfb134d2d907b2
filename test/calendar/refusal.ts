import assert from 'node:assert/strict';
import { isScheduleError, type ScheduleError } from '../../platform/contract/schedule-error.js';

/** The `ScheduleError` that an action throws. Fails the test if it throws anything else, or nothing. */
export function refusalOf(action: () => unknown): ScheduleError {
  let result;
  try {
    result = action();
  } catch (error) {
    if (isScheduleError(error)) return error;
    throw error;
  }
  assert.fail(`Expected a refusal, but got ${JSON.stringify(result)}`);
}
