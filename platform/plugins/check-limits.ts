import { expect, expectCount, isNumber, isRecord, joined, unknownSettings } from './member-checks.js';

const HIGHEST_LIMIT = 1_000_000;
const LONGEST_PERIOD_MS = 31 * 24 * 3_600_000;

/** What is wrong with a job's `limits`, if anything is. Having none is fine. */
export function limitsProblem(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (!isRecord(value)) return expect('limits', value, 'an object such as { concurrency: 2 }', false);

  const { concurrency = 1, globalConcurrency = 1, rate, globalRate } = value;
  return joined(
    expectCount('limits.concurrency', concurrency, HIGHEST_LIMIT),
    expectCount('limits.globalConcurrency', globalConcurrency, HIGHEST_LIMIT),
    rateProblem('limits.rate', rate),
    rateProblem('limits.globalRate', globalRate),
    ...unknownSettings('limits', value, ['concurrency', 'rate', 'globalConcurrency', 'globalRate']),
  );
}

function rateProblem(name: string, value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (!isRecord(value)) {
    return expect(name, value, 'an object such as { max: 10, perMs: 1000 }', false);
  }
  const { max, perMs } = value;
  const isPeriod = isNumber(perMs) && perMs >= 1 && perMs <= LONGEST_PERIOD_MS;
  return joined(
    expectCount(`${name}.max`, max, HIGHEST_LIMIT),
    expect(`${name}.perMs`, perMs, 'milliseconds from 1 up to 31 days', isPeriod),
    ...unknownSettings(name, value, ['max', 'perMs']),
  );
}
