// Decides whether, and where, a search matches the jobs that the database has put forward.
import type { JobMatch, MatchPlace } from '../contract/job-list.js';
import type { AwaitedEvent, Decision } from '../contract/steps.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { Span } from '../support/decodings.js';
import { maskResult } from '../support/mask-data.js';
import { MASK } from '../support/secrets.js';
import { storableText } from '../support/text.js';
import type { JobRow } from './find-job.js';
import type { JobFilter } from './job-conditions.js';
import { resultOf, type StepRow } from './job-steps.js';
import { decodeData } from './large-data.js';
import { shownOrderKey } from './order-keys.js';
import { readLookups } from './lookups.js';
import type { SearchText } from './search-text.js';
import { allSecrets, type StepSecrets } from './step-secrets.js';
import type { StoredError } from './stored-error.js';

const CHARACTERS_BEFORE = 20;
const CHARACTERS_AFTER = 40;
const LONGEST_MATCH = 100;
const MOST_FIELDS = 3;

/** Where a search matches each job, by id. Jobs that it does not match are left out. */
export type Matches = Map<number, JobMatch[]>;

interface JobTexts extends Pick<JobRow, 'name' | 'data' | 'result' | 'error' | 'steps'> {
  id: number;
  secretFields: string[];
  keys: string[];
  errors: StoredError[];
  stepSecrets: StepSecrets | null;
  logs: string[];
}

const textsToSearch = defineRoutine('texts_to_search', {
  tenant: 'int',
  ids: 'bigint[]',
  pattern: 'text',
}).returning<JobTexts[]>();

function matchAt(place: MatchPlace, text: string, [start, end]: Span, field?: string): JobMatch {
  const before = text.slice(Math.max(start - CHARACTERS_BEFORE, 0), start).replace(/^\p{Surrogate}/u, '');
  const after = text.slice(end, end + CHARACTERS_AFTER).replace(/\p{Surrogate}$/u, '');
  return {
    place,
    field,
    before: before.length < start ? `…${before}` : before,
    text: storableText(text.slice(start, end), LONGEST_MATCH),
    after: end + after.length < text.length ? `${after}…` : after,
  };
}

/** Every name and value in some JSON, as text. */
function textsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (typeof value === 'object') return value === null ? [] : Object.entries(value).flatMap(textsIn);
  return [typeof value === 'string' ? value : JSON.stringify(value)];
}

/** Who decided an approval is left out, since not everyone who can search may know a store's users. */
function searchedResultOf(step: StepRow): unknown {
  const result = resultOf(step);
  if (step.kind === 'approval') return (result as Decision | undefined)?.comment ?? null;
  return (step.kind === 'event' ? (result as AwaitedEvent | undefined)?.data : result) ?? null;
}

/** Texts are masked before they are searched, or a search could confirm a secret that one of them repeats. */
function matchesOf(search: SearchText, job: JobTexts): JobMatch[] {
  const data = decodeData(job.data);
  const { fields: secretFields, mask } = allSecrets(data, job.secretFields, job.stepSecrets ?? []);

  function firstIn(place: MatchPlace, texts: readonly string[], field?: string): JobMatch[] {
    for (const text of texts) {
      const span = search.findIn(text);
      if (span && text.slice(...span) !== MASK) return [matchAt(place, text, span, field)];
    }
    return [];
  }

  const fields = Object.entries(data).filter(([name]) => !secretFields.includes(name));
  const result = maskResult(JSON.parse(job.result ?? 'null'), secretFields, mask);
  const steps = (job.steps ?? []).map((step) => [searchedResultOf(step), step.error]);
  const errors = job.errors
    .flatMap((error) => [error, ...(error.causes ?? [])])
    .flatMap(({ message, code, name }) => [message, code ?? '', name]);
  return [
    ...(search.tidied === String(job.id) ? firstIn('id', [search.tidied]) : []),
    ...fields.flatMap(([name, value]) => firstIn('data', [value], name)).slice(0, MOST_FIELDS),
    ...firstIn('key', job.keys.map(shownOrderKey).map(mask)),
    ...firstIn('result', textsIn(result)),
    ...firstIn('error', [job.error ?? '', ...errors].map(mask)),
    ...firstIn('step', textsIn(maskResult(steps, secretFields, mask))),
    ...firstIn('log', job.logs.map(mask)),
    ...firstIn('name', [job.name]),
  ];
}

/** Searches all that a search covers. These jobs' large values may be in memory together, so give few. */
export async function matchEverything(session: Session, tenant: number, search: SearchText, ids: number[]) {
  const matches: Matches = new Map();
  for (const job of await session.call(textsToSearch, { tenant, ids, pattern: search.pattern })) {
    const found = matchesOf(search, job);
    if (found.length > 0) matches.set(job.id, found);
  }
  return matches;
}

/** Finds the jobs, of the types that a filter allows, that have the search as the whole value of a lookup field. */
export async function matchLookups(
  session: Session,
  tenant: number,
  search: SearchText,
  ids: number[],
  { jobTypeId: onlyType, hidden = [] }: JobFilter,
) {
  const matches: Matches = new Map();
  for (const { id, type, jobTypeId, values } of ids.length > 0
    ? await readLookups(session, tenant, ids)
    : []) {
    if (hidden.includes(type)) continue;
    const found = values
      .filter(({ value }) => search.equals(value))
      .map(({ field, value }) => matchAt('data', value, [0, value.length], field));
    if (found.length > 0 && (onlyType ?? jobTypeId) === jobTypeId) matches.set(id, found);
  }
  return matches;
}
