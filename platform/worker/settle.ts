import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { Outcome } from '../execution/outcome.js';
import type { Verdict } from '../execution/verdict.js';

/** Names one attempt at a job. It is the fence: an outcome counts only while the attempt is current. */
export interface Attempt {
  readonly tenant: number;
  readonly id: number;
  readonly claim: number;
  readonly node: number;
}

/** An attempt and its outcome. */
export interface Ending {
  readonly attempt: Attempt;
  readonly outcome: Outcome;
  readonly lane?: { readonly integration: number | undefined };
  readonly verdict?: Verdict | undefined;
  readonly isProbe?: boolean;
}

/** The verdicts that can change anything. Of an integration's successes in a row, that is the first and a probe's. */
export function verdictsOf(endings: readonly Ending[]) {
  const verdicts = [];
  const isWorking = new Set<string>();
  for (const { attempt, lane, verdict, isProbe } of endings) {
    if (verdict === undefined) continue;
    const key = `${attempt.tenant} ${lane?.integration}`;
    if (verdict.kind !== 'worked') isWorking.delete(key);
    else if (isWorking.has(key) && !isProbe) continue;
    else isWorking.add(key);
    const { tenant, id: job, claim } = attempt;
    verdicts.push({ tenant, integration: lane?.integration, job, claim, ...verdict });
  }
  return verdicts;
}

const settleJobs = defineRoutine('write_outcomes', {
  node: 'int',
  tenants: 'int[]',
  ids: 'bigint[]',
  claims: 'bigint[]',
  outcomes: 'text[] of words',
  delays: 'float8[]',
  details: 'text of lines',
  workDone: 'text[]?',
  verdicts: 'jsonb?',
}).returningHints();

/**
 * Records outcomes of attempts on one node. Writing the same ones again is harmless.
 * Fails with a lock timeout if a transaction holds one of the jobs.
 */
export async function settle(session: Session, node: number, endings: readonly Ending[]): Promise<void> {
  const hasAborted = endings.some(({ outcome }) => outcome.workDone);
  const verdicts = verdictsOf(endings);
  await session.call(settleJobs, {
    node,
    tenants: endings.map(({ attempt }) => attempt.tenant),
    ids: endings.map(({ attempt }) => attempt.id),
    claims: endings.map(({ attempt }) => attempt.claim),
    outcomes: endings.map(({ outcome }) => outcome.kind),
    delays: endings.map(({ outcome }) => outcome.delayMs),
    details: endings.map(({ outcome }) => outcome.detail),
    workDone: hasAborted ? endings.map(({ outcome }) => outcome.workDone) : null,
    verdicts: verdicts.length > 0 ? verdicts : null,
  });
}

/** The arguments that name several attempts. */
export const ATTEMPTS = { tenants: 'int[]', ids: 'bigint[]', nodes: 'int[]', claims: 'bigint[]' } as const;

/** Values for {@link ATTEMPTS}. */
export function fences(attempts: readonly Attempt[]) {
  return {
    tenants: attempts.map(({ tenant }) => tenant),
    ids: attempts.map(({ id }) => id),
    nodes: attempts.map(({ node }) => node),
    claims: attempts.map(({ claim }) => claim),
  };
}

/** `locked` means that an open transaction holds the job's row. */
export type AttemptState = 'ended' | 'running' | 'locked';

/** What has become of each attempt. */
export const attemptStates = defineRoutine('attempt_states', ATTEMPTS).returning<AttemptState[]>();
