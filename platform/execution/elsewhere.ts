import type { IJob, JobData } from '../contract/plugin.js';

/** Marks a job whose code runs in another process. It times its own runs and can always end one, so none is abandoned. */
export const RUNS_ELSEWHERE = Symbol('storejobs.runsElsewhere');

/** What such a job has beside the members of any other. */
export interface Elsewhere {
  readonly [RUNS_ELSEWHERE]: {
    /** Calls the plugin's `upgradeData` as part of this run, under its timeout and signal. */
    upgradeData(jobData: JobData, fromVersion: number): Promise<unknown>;
  };
}

/** Whether a job's code runs in another process. */
export function isElsewhere(job: IJob): job is IJob & Elsewhere {
  return RUNS_ELSEWHERE in job;
}
