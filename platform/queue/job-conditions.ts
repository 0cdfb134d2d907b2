import type { JobState } from '../contract/job.js';
import { routine } from '../database/routines.js';
import { parseId } from '../support/text.js';

/** Which of a store's jobs to find. A job's time is when it ended or, until then, when it was made. */
export interface JobFilter {
  states: readonly JobState[];
  jobTypeId?: string | undefined;
  from?: Date | undefined;
  until?: Date | undefined;
  /** Spellings of one search: a job's id, or part of a value in its data that is not secret. */
  search?: readonly string[] | undefined;
  /** As `groupFailures` gives it. Only a job that has failed or is retrying has one. */
  cause?: string | undefined;
  batchId?: number | undefined;
  parentId?: number | undefined;
  ids?: readonly number[] | undefined;
}

const RETRIED_ERROR = `CASE WHEN j.attempts > 0 THEN ${routine('retried_error')}(j.tenant, j.id, j.meta) END`;

/** Adds a value to a statement's parameters, and returns its placeholder. */
export type Bind = (value: unknown) => string;

/** `***=` makes the rest of a pattern literal. It is quicker than `lower` or ILIKE, which copy each text. */
function contains(column: string, text: string, bind: Bind): string {
  return `${column} ~* ${bind(`***=${text}`)}`;
}

/** Each test is dearer than the one before it, and is spared the rows that that has ruled out. */
function hasValue(text: string, bind: Bind): string {
  const asInJson = JSON.stringify(text).slice(1, -1);
  const digits = (text.match(/\d+/g) ?? []).reduce(
    (most, run) => (run.length > most.length ? run : most),
    '',
  );
  const hasDigits = digits === '' ? 'true' : `strpos(data.text, ${bind(digits)}) > 0`;
  const hasText = [...new Set([text, asInJson])]
    .map((each) => contains('data.text', each, bind))
    .join(' OR ');
  return `(
    SELECT CASE WHEN ${hasDigits} AND (${hasText}) THEN EXISTS (
      SELECT FROM ${routine('fields_of')}(data.text) field
      WHERE ${contains('field.value', text, bind)}
        AND field.name <> ALL ((SELECT secret_fields FROM storejobs.job_types WHERE no = j.type)::text[])
        AND (j.meta -> 'secretFields' ? field.name) IS NOT TRUE
    ) END
    FROM (SELECT * FROM ${routine('data_of')}(j.tenant, j.id, j.created_at, j.data, j.meta) OFFSET 0) AS data(text)
  )`;
}

function matchesSearch(spellings: readonly string[], bind: Bind): string {
  const ids = spellings.flatMap((text) => parseId(text) ?? []).map((id) => `j.id = ${bind(id)}`);
  return `(${[...ids, ...spellings.map((text) => hasValue(text, bind))].join(' OR ')})`;
}

/** The SQL conditions of a filter, on a job `j` whose time is in the column `time`. States and ids are left out. */
export function jobConditions(filter: JobFilter, time: string, bind: Bind): string[] {
  const { jobTypeId, from, until, search, cause, batchId, parentId } = filter;
  return [
    jobTypeId && `j.type = (SELECT no FROM storejobs.job_types WHERE id = ${bind(jobTypeId)})`,
    from && `${time} >= ${bind(from.toISOString())}`,
    until && `${time} < ${bind(until.toISOString())}`,
    search?.length && matchesSearch(search, bind),
    cause &&
      `${routine('cause_of')}(${time === 'j.finished_at' ? "coalesce(j.error, '')" : RETRIED_ERROR}) = ${bind(cause)}`,
    batchId && `j.meta -> 'batch' = ${bind(batchId)}::jsonb`,
    parentId && `j.meta -> 'after' = ${bind(parentId)}::jsonb`,
  ].filter((condition) => typeof condition === 'string' && condition !== '') as string[];
}
