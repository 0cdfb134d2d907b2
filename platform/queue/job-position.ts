import type { SearchScope } from '../contract/job-list.js';
import { badOption } from '../support/checks.js';

const CURSOR = /^([le])?(\d{1,16})?(?:-(\d{1,17})-(\d{1,16}))?$/;

/** How far a listing has got: through unfinished jobs by id, and through finished ones by time and id. */
export interface JobPosition {
  live?: string | undefined;
  finished?: { micros: string; id: string } | undefined;
  /** A search keeps to the scope of its first page, whatever becomes of the jobs that decided it. */
  scope?: SearchScope | undefined;
}

/** Whether a list could have given this as `next`. */
export function isJobCursor(cursor: string): boolean {
  return CURSOR.test(cursor);
}

/** Undoes {@link cursorOf}. An empty cursor is the start. */
export function positionOf(cursor: string): JobPosition {
  const [matched, letter, live, micros, id] = (typeof cursor === 'string' && CURSOR.exec(cursor)) || [];
  if (matched === undefined) throw badOption('cursor', 'the cursor of an earlier page', cursor);
  const scope = letter === undefined ? undefined : letter === 'l' ? 'lookupFields' : 'everything';
  return { live, finished: micros && id ? { micros, id } : undefined, scope };
}

/** A position as the text that callers are given. */
export function cursorOf({ scope, live = '', finished }: JobPosition): string {
  return `${scope?.[0] ?? ''}${live}${finished ? `-${finished.micros}-${finished.id}` : ''}`;
}
