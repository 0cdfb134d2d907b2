import { RequestError } from '../contract/errors.js';
import type { RequestOptions } from '../contract/job-options.js';
import type { NewJobs } from '../queue/add-jobs.js';
import { findJob } from '../queue/find-job.js';
import type { JobServiceParts } from '../queue/queue-service.js';
import { badOption, checkDuration, checkOptionNames } from '../support/checks.js';
import { endsWithin, startTimer } from '../support/time.js';
import type { Replies, Reply } from './replies.js';

/** The priority of a job that a running job is waiting for: above any that a caller can give. */
const REPLY_PRIORITY = 1001;

const DEFAULT_TIMEOUT_MS = 30_000;
const LONGEST_TIMEOUT_MS = 24 * 3_600_000;
/** How long a timed-out request spends finding out what became of its job. */
const LAST_LOOK_MS = 200;

/** A running job, as its store's services see it. */
export interface Requester {
  readonly signal: AbortSignal;
  /** Whether an alert led to it. */
  readonly followsAlert?: boolean;
  /** Gives the job's room to others for as long as it waits. */
  whileWaiting<Result>(wait: () => Promise<Result>): Promise<Result>;
}

function resultOf([id, state, json, error]: Reply): unknown {
  if (state !== 'succeeded') {
    throw new RequestError(
      'request_failed',
      `${id}`,
      state === 'failed' ? `${error}` : `Job ${id} was cancelled.`,
    );
  }
  const result: unknown = json === null ? undefined : JSON.parse(json);
  const { $unstored } = Object(result) as { $unstored?: unknown };
  if (typeof $unstored === 'string') throw new RequestError('request_failed', `${id}`, $unstored);
  return result;
}

/** One store's `jobs.request`. */
export function createRequest(
  { database, maker, writer, replies }: JobServiceParts & { replies: Replies },
  tenantId: string,
  requester: Requester | undefined,
) {
  async function timedOut(id: number, timeoutMs: number): Promise<RequestError> {
    let status = '';
    const look = findJob(database, tenantId, id).then((job) => {
      status = ` It is ${job?.state ?? 'deleted'}${job?.error ? `, and its last error was: ${job.error}` : '.'}`;
    });
    await endsWithin(look, LAST_LOOK_MS);
    return new RequestError(
      'request_timed_out',
      `${id}`,
      `Job ${id} gave no reply within ${timeoutMs} ms.${status}`,
    );
  }

  function store(call: NewJobs): Promise<string[]> {
    const priority = requester ? REPLY_PRIORITY : call.priority;
    return writer.write({ ...call, priority, meta: { ...call.meta, reply: true } }, undefined);
  }

  return async function request(job: unknown, data: unknown = {}, options: RequestOptions = {}) {
    checkOptionNames(options, ['timeoutMs', 'priority', 'signal']);
    const { priority, signal } = options;
    const timeoutMs = checkDuration(
      'timeoutMs',
      options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      1,
      LONGEST_TIMEOUT_MS,
    );
    if (signal !== undefined && typeof signal?.throwIfAborted !== 'function') {
      throw badOption('signal', 'an AbortSignal', signal);
    }
    signal?.throwIfAborted();
    const endsAt = performance.now() + timeoutMs;

    await replies.listen();
    const id = Number((await maker.one(tenantId, job, data, { priority }, { store }))[0]);

    const timeout = new AbortController();
    const timer = startTimer(() => timeout.abort(), endsAt - performance.now());
    const signals = [timeout.signal, signal, requester?.signal].filter((each) => each !== undefined);
    const wait = () =>
      replies.waitFor(tenantId, id, signals.length > 1 ? AbortSignal.any(signals) : timeout.signal);
    try {
      return resultOf(await (requester ? requester.whileWaiting(wait) : wait()));
    } catch (error) {
      throw timeout.signal.aborted && error === timeout.signal.reason ? await timedOut(id, timeoutMs) : error;
    } finally {
      clearTimeout(timer);
    }
  };
}
