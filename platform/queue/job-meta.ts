import type { Dictionary } from '../contract/dictionary.js';
import { DEFAULT_EXCHANGE, type EventEnvelope } from '../contract/events.js';
import type { WorkDone } from '../contract/job.js';
import type { ParentOutcome } from '../contract/plugin.js';

/** What a job carries besides its data. A plain job has none of it. */
export interface JobMeta {
  /** The id of the schedule that made it. */
  schedule?: string;
  /** The version of its data, unless that is 1. */
  dataVersion?: number;
  /** How many of its attempts came before the latest manual retry. */
  spent?: number;
  /** How many process deaths count against it. */
  crashes?: number;
  /** How far it came, if it was cancelled while it ran. */
  workDone?: WorkDone;
  /** The revision of its schedule, if that was paused when someone started or retried the job. */
  despitePause?: number;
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
  /** The id that was drawn by the latest call to replace its data. */
  replacedBy?: number;
  /** Its ordering key. */
  order?: string;
  /** Set if it keeps its turn when it has failed for good. */
  hold?: true;
  /** Set once it has been told to give that turn up. */
  skipped?: true;
  /** Its place in line under that key, if that is not its id. */
  turn?: number;
  /** The time that it last asked to be put off until, in milliseconds since the epoch. */
  notBefore?: number;
  /** How often it has put itself off with the same checkpoint, whose hash this has, and when it first did. */
  putOff?: { since: number; times: number; checkpoint: number };
  /** When a long attempt was cut short. The job is not late for the time that it spent running. */
  ranUntil?: number;
  /** Set once it has a step, to the time at which it had then become due. */
  steps?: number;
  /** Set once it has begun a step that could be left open when it ends. */
  waits?: true;
  /** How it was last parked, until that attempt ends. */
  parked?: 'sleep' | 'retry' | 'answer' | 'overdue';
  /** How it is to end, while its steps are being undone. */
  undoing?: { state: 'failed' | 'cancelled'; error: string | null; attempts: number };
  /** Set once something that it worked from has been erased. It can then not be retried. */
  erased?: true;
  /** Set if a caller is waiting for its result. */
  reply?: true;
  /** What middleware attached, as JSON. */
  context?: string;
  /** The id of the event that made it. The members below are that event's. */
  event?: number;
  /** Left out for the default exchange. */
  exchange?: string;
  routingKey?: string;
  /** As JSON. */
  headers?: string;
  /** Only in the event's own row: by type, what an ordered subscriber's job has besides. */
  orders?: Record<number, Pick<JobMeta, 'order' | 'hold'>>;
  /** The fields that any of the subscribers calls secret. */
  secretFields?: readonly string[];
}

/** The event that made a job, if one did. */
export function envelopeOf(meta: JobMeta | undefined): EventEnvelope | undefined {
  if (meta?.event === undefined) return undefined;
  return {
    id: String(meta.event),
    exchange: meta.exchange ?? DEFAULT_EXCHANGE,
    routingKey: meta.routingKey!,
    headers: JSON.parse(meta.headers ?? '{}') as Dictionary,
  };
}

/** The entry in a job's context which `comes_from_alert` looks for. */
export const ALERT_MARK = 'storejobs.alert';
