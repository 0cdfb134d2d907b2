import { finalError } from '../../contract/errors.js';
import type { JobFile } from '../../contract/files.js';
import { defineRoutine } from '../../database/define-routine.js';
import type { Session } from '../../database/session.js';
import { show } from '../../support/text.js';
import type { NewJobs } from '../add-jobs.js';
import { fileGone } from './file-errors.js';

/** The most files that a job can have, given and written. */
const MOST_FILES = 1000;

/** What `describe_file` gives. */
export interface FileRow extends Omit<JobFile, 'origin' | 'createdAt'> {
  isGiven: boolean;
  createdAt: number;
  content: string;
}

/** A stored file as callers see it. */
export function fileFrom({ name, fileName, contentType, size, isGiven, createdAt }: FileRow): JobFile {
  const origin = isGiven ? 'given' : 'written';
  return { name, fileName, contentType, size, origin, createdAt: new Date(createdAt) };
}

const JOB = { tenantId: 'tenant', id: 'bigint' } as const;

export const listFiles = defineRoutine('list_files', JOB).returning<FileRow[]>();

const give = defineRoutine('give_files', { tenantId: 'tenant', files: 'json' }).returning<
  { id: number } | { gone: string }
>();
const takeBack = defineRoutine('take_files_back', JOB).returningNothing();

/** Stores a call's files under a new id, and gives the call that id. Its job must follow in the same transaction. */
export async function giveFiles(session: Session, call: NewJobs): Promise<NewJobs> {
  const files = [...call.files!].map(([name, { content, fileName, contentType, size }]) => {
    return { name, content, fileName, contentType, size };
  });
  const answer = await session.call(give, { tenantId: call.tenantId, files });
  if ('gone' in answer) throw fileGone(answer.gone);
  return { ...call, ids: [answer.id] };
}

/** Follows {@link giveFiles}, once the call has been answered with this job. Under a key, that may be an earlier one. */
export async function takeSpareFilesBack(session: Session, call: NewJobs, jobId: string): Promise<void> {
  const id = call.ids![0]!;
  if (String(id) !== jobId) await session.call(takeBack, { tenantId: call.tenantId, id });
}

/** Throws unless a job that has this many files may write one under this name. */
export function checkWritable(name: string, count: number, existing: JobFile | undefined): void {
  if (existing?.origin === 'given') {
    const message = `The job was given the file ${show(name)}, which a later attempt may need. Write under another name.`;
    throw finalError('invalid_option', message);
  }
  if (existing === undefined && count >= MOST_FILES) {
    throw finalError(
      'file_too_large',
      `A job can have ${MOST_FILES} files. Put more in each, or split the job.`,
    );
  }
}
