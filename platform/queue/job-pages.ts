// Turns the rows that the database lists into pages of jobs.
import type { JobMatch, JobSummary } from '../contract/job-list.js';
import { maskData } from '../support/mask-data.js';
import type { JobPosition } from './job-position.js';
import { decodeData } from './large-data.js';
import { isFinished, type ListedRow } from './list-jobs.js';
import { allSecrets } from './step-secrets.js';

const idOf = (row: ListedRow) => row[0];
const hasEnded = (row: ListedRow) => isFinished(row[1]);
const microsOf = (row: ListedRow) => row[6];

/** The latest `limit` rows. Unfinished jobs and finished ones each keep their order, so a page is a prefix of both. */
export function latestOf(rows: readonly ListedRow[], limit: number): ListedRow[] {
  const live = rows.filter((row) => !hasEnded(row)).sort((a, b) => idOf(a) - idOf(b));
  const finished = rows.filter(hasEnded).sort((a, b) => microsOf(a) - microsOf(b) || idOf(a) - idOf(b));
  const timeOfLast = (kind: ListedRow[]) => (kind.length > 0 ? microsOf(kind.at(-1)!) : -Infinity);
  return Array.from({ length: Math.min(limit, rows.length) }, () =>
    (timeOfLast(live) >= timeOfLast(finished) ? live : finished).pop()!,
  );
}

/** Where a listing has got to once it has passed these rows. */
export function positionAfter(rows: readonly ListedRow[], start: JobPosition): JobPosition {
  const live = rows.findLast((row) => !hasEnded(row));
  const finished = rows.findLast(hasEnded);
  return {
    scope: start.scope,
    live: live ? String(idOf(live)) : start.live,
    finished: finished ? { micros: String(microsOf(finished)), id: String(idOf(finished)) } : start.finished,
  };
}

/** A row as callers see it, with its secrets masked. */
export function summaryOf(row: ListedRow, matches: readonly JobMatch[] = []): JobSummary {
  const [
    id,
    state,
    jobTypeId,
    name,
    attempts,
    dueAt,
    micros,
    secretFields,
    data,
    preview,
    error,
    undoing,
    undoFailed,
    stepSecrets,
  ] = row;
  const fields = decodeData(data ?? preview ?? '{}');
  const shown = secretFields ? maskData(fields, secretFields) : fields;
  return {
    id: String(id),
    jobTypeId,
    name,
    state,
    data: data === null ? undefined : shown,
    dataPreview: preview === null ? undefined : shown,
    attempts,
    // The error may have been stored before a field became secret.
    error: error === null ? undefined : allSecrets(fields, secretFields ?? [], stepSecrets ?? []).mask(error),
    dueAt: new Date(dueAt),
    at: new Date(Math.floor(micros / 1000)),
    undoing: undoing ?? undefined,
    undoFailed: undoFailed ?? false,
    matches,
  };
}
