import type { JobState } from './job.js';
import type { WantedEvent } from './steps.js';

/** One of a job type's or an integration's `limits`, or the store's `maxConcurrency`. */
export type LimitName = 'concurrency' | 'rate' | 'globalConcurrency' | 'globalRate' | 'storeCap';

/** Why a store's integration is held: its jobs keep failing, its settings were refused, or its secrets cannot be read. */
export type HoldReason = 'outage' | 'settings' | 'encryptionKey';

/** What a job waits for if its integration keeps it back. `until` is the next probe, or the end of the pause. */
export type IntegrationWaitCause = {
  readonly integration: { readonly id: string; readonly name: string };
} & (
  | { readonly reason: HoldReason | 'recovering'; readonly until?: Date }
  | { readonly reason: 'putOff'; readonly until: Date }
  | { readonly reason: 'limit'; readonly limit: Exclude<LimitName, 'storeCap'> }
);

/** The step that a parked job waits in. `otherSteps` is how many more wait beside it. */
export type StepWaitCause = { readonly step: string; readonly otherSteps: number } & (
  | { readonly reason: 'sleep' | 'stepRetry' | 'undoRetry'; readonly until: Date }
  | { readonly reason: 'event'; readonly until: Date; readonly wanted: readonly WantedEvent[] }
  | { readonly reason: 'approval'; readonly until: Date; readonly question: string }
  | { readonly reason: 'invoke'; readonly jobId: string }
);

/** What a job is waiting for. */
export type WaitCause =
  | StepWaitCause
  | IntegrationWaitCause
  | { readonly reason: 'time' | 'backoff'; readonly until: Date }
  | {
      readonly reason: 'parent' | 'batch';
      readonly parentId: string;
      readonly parentState: JobState | 'deleted';
    }
  | { readonly reason: 'key'; readonly key: string; readonly behindJobId: string }
  /** `hasFailed` is set if that job has failed for good, and keeps its turn. */
  | {
      readonly reason: 'order';
      readonly orderKey: string;
      readonly behindJobId: string;
      readonly hasFailed?: true;
    }
  | { readonly reason: 'limit'; readonly limit: LimitName }
  | { readonly reason: 'suspended' | 'disabled' | 'unserved' }
  /** Every live node has an earlier version of its plugin than this one, which its data is in. */
  | { readonly reason: 'version'; readonly dataVersion: number }
  /** `ahead` is how many of the store's jobs will start before it, counted up to 10,000. */
  | { readonly reason: 'queue'; readonly ahead: number };

/** What a job is waiting for, and the same as an English sentence. */
export type WaitReason = WaitCause & { readonly message: string };
