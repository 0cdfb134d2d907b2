import type { ParentOutcome } from '../contract/plugin.js';

/** What a job carries besides its data. A plain job has none of it. */
export interface JobMeta {
  /** The id of the schedule that made it. */
  schedule?: string;
  /** How many of its attempts came before the latest manual retry. */
  spent?: number;
  /** How many process deaths count against it. */
  crashes?: number;
  /** The job or batch that it continues. */
  after?: number;
  /** Set if that is a batch. */
  afterBatch?: true;
  /** Set if it runs however the parent ends. */
  always?: true;
  /** How the parent ended, once it has. The result is JSON. */
  parent?: { state: ParentOutcome['state']; result?: string | null; error?: string | null };
  /** The batch that it is a member of. */
  batch?: number;
  key?: string;
  /** Its ordering key. */
  order?: string;
  /** Set if a caller is waiting for its result. */
  reply?: true;
  /** What middleware attached, as JSON. */
  context?: string;
}
