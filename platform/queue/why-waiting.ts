import type { WantedEvent } from '../contract/steps.js';
import type {
  IntegrationWaitCause,
  LimitName,
  StepWaitCause,
  WaitCause,
  WaitReason,
} from '../contract/wait-reason.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { shownOrderKey } from './order-keys.js';

/** A job's place in the queue is counted no further than this. */
const MOST_AHEAD = 10_000;

const LIMITS: Record<LimitName, string> = {
  concurrency: 'As many jobs of its type are running in this store as the plugin allows.',
  rate: 'As many jobs of its type have lately started in this store as the plugin allows.',
  globalConcurrency: 'As many jobs of its type are running over all stores as the plugin allows.',
  globalRate: 'As many jobs of its type have lately started over all stores as the plugin allows.',
  storeCap: 'The store is running as many jobs as its cap allows.',
};

function integrationMessage(cause: IntegrationWaitCause): string {
  const name = JSON.stringify(cause.integration.name);
  switch (cause.reason) {
    case 'outage': {
      const next = cause.until ? ` The next probe is due at ${cause.until.toISOString()}.` : '';
      return `Jobs of ${name} keep failing, so they are held with their attempts unspent, and one at a time probes.${next}`;
    }
    case 'settings':
      return `${name} has refused the store's settings. Its jobs are held until those are saved again.`;
    case 'encryptionKey':
      return `The store's secrets for ${name} cannot be decrypted. Put their key in "encryptionKeys", or save them again.`;
    case 'recovering':
      return `${name} works again after an outage, and its jobs are being let back gradually.`;
    case 'putOff':
      return `The store's jobs of ${name} are put off until ${cause.until.toISOString()}.`;
    case 'limit':
      return LIMITS[cause.limit].replace('its type', () => name).replace('the plugin allows.', 'it allows.');
  }
}

function stepMessage(cause: StepWaitCause): string {
  const step = `The step ${JSON.stringify(cause.step)}`;
  if (cause.reason === 'invoke') return `${step} waits for job ${cause.jobId}.`;
  const until = cause.until.toISOString();
  switch (cause.reason) {
    case 'sleep':
      return `${step} sleeps until ${until}.`;
    case 'stepRetry':
      return `${step} failed. Its next attempt is due at ${until}.`;
    case 'undoRetry':
      return `${step} could not be undone. The next attempt is due at ${until}.`;
    case 'approval':
      return `${step} waits for an approval, until ${until}: ${cause.question}`;
    case 'event':
      return `${step} waits for an event, until ${until}: ${cause.wanted.map(describeWanted).join(' or ')}.`;
  }
}

/** A wanted event's topic, key or exchange. Its values are left out, since they may be secret. */
function describeWanted(wanted: WantedEvent): string {
  if ('topic' in wanted) return wanted.topic;
  return 'direct' in wanted ? wanted.direct : `one on the exchange ${wanted.exchange}`;
}

function messageFor(cause: WaitCause): string {
  if ('integration' in cause) return integrationMessage(cause);
  if ('step' in cause) {
    const others =
      cause.otherSteps === 1 ? ' One more step waits too.' : ` ${cause.otherSteps} more steps wait too.`;
    return stepMessage(cause) + (cause.otherSteps > 0 ? others : '');
  }
  switch (cause.reason) {
    case 'time':
      return `It is due at ${cause.until.toISOString()}.`;
    case 'backoff':
      return `Its last attempt failed. The next is due at ${cause.until.toISOString()}.`;
    case 'parent':
    case 'batch': {
      const parent = `${cause.reason === 'batch' ? 'batch' : 'job'} ${cause.parentId}`;
      if (cause.parentState !== 'failed') return `It runs after ${parent}, which is ${cause.parentState}.`;
      return `It runs after ${parent}, which has failed. Retry that, or cancel this job.`;
    }
    case 'key':
      return `It starts when job ${cause.behindJobId}, which has the same key, has ended.`;
    case 'order':
      if (cause.hasFailed)
        return `It is behind job ${cause.behindJobId}, which has failed. Retry or skip that job.`;
      return `It is behind job ${cause.behindJobId}, which has the same ordering key.`;
    case 'limit':
      return LIMITS[cause.limit];
    case 'suspended':
      return 'The store is suspended.';
    case 'disabled':
      return 'Its plugin is disabled for this store.';
    case 'unserved':
      return 'No live job server has its plugin.';
    case 'version':
      return `Its data is of version ${cause.dataVersion}, and every live job server has an older version of its plugin.`;
    case 'queue':
      if (cause.ahead === 0) return 'It is next, and starts when a slot is free.';
      return `${cause.ahead}${cause.ahead === MOST_AHEAD ? ' or more' : ''} of the store's jobs will start before it.`;
  }
}

/** Adds the sentence that says it. */
export function explainWait(cause: WaitCause): WaitReason {
  return { ...cause, message: messageFor(cause) };
}

const whyWaiting = defineRoutine('why_waiting', {
  tenantId: 'tenant',
  id: 'bigint',
  mostAhead: 'int',
  hidden: 'int[]',
}).returning<WaitCause | null>();

/** `undefined` unless the store has this job and it is waiting. Jobs of the `hidden` types do not count as ahead of it. */
export async function findWaitCause(
  session: Session,
  tenantId: string,
  id: number,
  hidden: readonly number[] = [],
): Promise<WaitCause | undefined> {
  const cause = await session.call(whyWaiting, { tenantId, id, mostAhead: MOST_AHEAD, hidden });
  if (cause === null) return undefined;
  if (cause.reason === 'order') return { ...cause, orderKey: shownOrderKey(cause.orderKey) };
  return 'until' in cause && cause.until ? { ...cause, until: new Date(cause.until) } : cause;
}
