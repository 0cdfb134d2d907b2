import { defineRoutine } from '../database/define-routine.js';

/** The sizes, in minutes, that runs are counted in. Every zone's hours begin on a quarter of an hour. */
export type CountedMinutes = 1 | 15;

/** A store's runs since a time, in no order. Minutes are kept for two hours, and quarters for eight days. */
export const countRuns = defineRoutine('count_runs', {
  tenantId: 'text',
  minutes: 'int',
  since: 'timestamptz',
}).returning<[startsAt: number, succeeded: number, failed: number][]>();
