import type { SearchScope } from '../contract/job-list.js';
import type { JobState } from '../contract/job.js';
import { routine } from '../database/routines.js';
import { parseId } from '../support/text.js';
import type { SearchText } from './search-text.js';

/** Which of a store's jobs to find. A job's time is when it ended or, until then, when it was made. */
export interface JobFilter {
  states: readonly JobState[];
  jobTypeId?: string | undefined;
  from?: Date | undefined;
  until?: Date | undefined;
  /** As it was typed. A blank one is no search. */
  search?: string | undefined;
  searchIn?: SearchScope | undefined;
  /** As `groupFailures` gives it. Only a job that has failed or is retrying has one. */
  cause?: string | undefined;
  batchId?: number | undefined;
  parentId?: number | undefined;
  ids?: readonly number[] | undefined;
  /** The numbers of types to leave out. */
  hidden?: readonly number[] | undefined;
}

/** A filter as the database applies it. Its search lets through some jobs that turn out not to match. */
export interface RowFilter extends Omit<JobFilter, 'search' | 'searchIn'> {
  mayMatch?: { text: SearchText; scope: SearchScope };
}

const RETRIED_ERROR = `CASE WHEN j.attempts > 0 OR j.meta ? 'parked' THEN ${routine('retried_error')}(j.tenant, j.id, j.meta) END`;

/** Adds a value to a statement's parameters, and returns its placeholder. */
export type Bind = (value: unknown) => string;

/** Whether a filter has nothing but states, and perhaps hidden types. */
export function isByStateAlone(filter: RowFilter): boolean {
  return Object.entries(filter).every(
    ([name, value]) => name === 'states' || name === 'hidden' || value === undefined,
  );
}

/** Gives the condition that some SQL text may match a search. */
type Test = (text: string) => string;

function testFor({ pattern, asciiPart }: SearchText, bind: Bind): Test {
  const [part, whole] = [bind(asciiPart), bind(pattern)];
  return (text) => `CASE
    WHEN strpos(lower((${text}) COLLATE "C"), ${part}) > 0 OR octet_length(${text}) > length(${text})
    THEN ${text} ~ ${whole} END`;
}

/** Each test is dearer than the one before it, and is spared the rows that that has ruled out. */
function dataMayMatch(test: Test): string {
  return `CASE WHEN ${test('j.data')} OR ${routine('is_stored_apart')}(j.data) THEN (
    SELECT CASE WHEN ${test('data.text')} THEN EXISTS (
      SELECT FROM ${routine('fields_of')}(data.text) field
      WHERE ${test('field.value')}
        AND field.name <> ALL ((SELECT secret_fields FROM storejobs.job_types WHERE no = j.type)::text[])
        AND (j.meta -> 'secretFields' ? field.name) IS NOT TRUE
    ) END
    FROM (SELECT * FROM ${routine('data_of')}(j.tenant, j.id, j.created_at, j.data, j.meta) OFFSET 0) AS data(text)
  ) END`;
}

/** Reading all a store's errors and log lines once is quicker than looking for each job's, unless few jobs are read. */
function notesMayMatch(test: Test, readsWholeHistory: boolean): string {
  const noted = `(
    SELECT job FROM storejobs.job_logs WHERE tenant = $1 AND ${test('message')}
    UNION ALL SELECT job FROM storejobs.attempt_errors WHERE tenant = $1 AND ${test('error::text')}
  ) noted`;
  // The planner takes an array for short, and so always hashes it.
  return readsWholeHistory
    ? `j.id IN (SELECT unnest(ARRAY(SELECT job FROM ${noted})))`
    : `EXISTS (SELECT FROM ${noted} WHERE job = j.id OFFSET 0)`;
}

function stepsMayMatch(test: Test): string {
  return `CASE WHEN j.meta ? 'steps' THEN EXISTS (
    SELECT FROM storejobs.job_steps s
    WHERE s.tenant = $1 AND s.job = j.id AND (${['s.result', 's.data', "s.error ->> 'message'"].map(test).join(' OR ')})
    OFFSET 0
  ) END`;
}

function searchCondition(
  { mayMatch, ...filter }: RowFilter,
  state: JobState,
  isFinished: boolean,
  bind: Bind,
) {
  const { text, scope } = mayMatch!;
  const test = testFor(text, bind);
  if (scope === 'lookupFields') {
    return `j.type + 0 = ANY (ARRAY(SELECT * FROM ${routine('lookup_types')}())) AND ${dataMayMatch(test)}`;
  }
  const id = parseId(text.tidied);
  const places = [
    ...(id ? [`j.id = ${bind(id)}`] : []),
    `j.type = ANY (ARRAY(SELECT no FROM storejobs.job_types WHERE ${test('name')}))`,
    dataMayMatch(test),
    test("j.meta ->> 'key'"),
    test("j.meta ->> 'order'"),
    ...(isFinished ? [test('j.result'), test('j.error')] : []),
    stepsMayMatch(test),
    notesMayMatch(test, state === 'succeeded' && isByStateAlone(filter)),
  ];
  return `(${places.join(' OR ')})`;
}

/** The SQL conditions of a filter, on a job `j` in this state, of the store `$1`. States and ids are left out. */
export function jobConditions(filter: RowFilter, state: JobState, isFinished: boolean, bind: Bind): string[] {
  const { jobTypeId, from, until, mayMatch, cause, batchId, parentId, hidden = [] } = filter;
  const time = isFinished ? 'j.finished_at' : 'j.created_at';
  return [
    jobTypeId && `j.type = (SELECT no FROM storejobs.job_types WHERE id = ${bind(jobTypeId)})`,
    hidden.length > 0 && `j.type <> ALL (${bind(hidden)}::int[])`,
    from && `${time} >= ${bind(from.toISOString())}`,
    until && `${time} < ${bind(until.toISOString())}`,
    mayMatch && searchCondition(filter, state, isFinished, bind),
    cause &&
      `${routine('cause_of')}(${isFinished ? "coalesce(j.error, '')" : RETRIED_ERROR}) = ${bind(cause)}`,
    batchId && `j.meta -> 'batch' = ${bind(batchId)}::jsonb`,
    parentId && `j.meta -> 'after' = ${bind(parentId)}::jsonb`,
  ].filter((condition) => typeof condition === 'string' && condition !== '') as string[];
}
