import { expectCount, isNumber, must, optional, type Rule, settingsRule } from './member-checks.js';

const HIGHEST_LIMIT = 1_000_000;
const LONGEST_PERIOD_MS = 31 * 24 * 3_600_000;

const LIMIT: Rule = (member, value) => expectCount(member, value, HIGHEST_LIMIT);

const RATE = settingsRule('an object such as { max: 10, perMs: 1000 }', {
  max: LIMIT,
  perMs: must(
    'milliseconds from 1 up to 31 days',
    (ms) => isNumber(ms) && ms >= 1 && ms <= LONGEST_PERIOD_MS,
  ),
});

/** The rule for the `limits` of a job or an integration. */
export const LIMITS = settingsRule('an object such as { concurrency: 2 }', {
  concurrency: optional(LIMIT),
  rate: optional(RATE),
  globalConcurrency: optional(LIMIT),
  globalRate: optional(RATE),
});
