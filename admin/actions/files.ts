import { StoreJobsError } from '../../platform/contract/errors.js';
import type { FileDetails, FileSource, JobFile } from '../../platform/contract/files.js';
import { sizeInWords } from '../../platform/queue/files/file-errors.js';
import type { OpenFile } from '../../platform/queue/files/file-store.js';
import { listFiles } from '../../platform/queue/files/job-files.js';
import { checkFile, StoredFile } from '../../platform/queue/files/sources.js';
import type { ActionContext } from './context.js';
import { findVisibleJob } from './hidden-jobs.js';
import { maskedJob, secretsOf } from './masked-job.js';

export type { OpenFile, StoredFile };

/** Takes the files of one request, before it is known whether they will make a job. It must be closed. */
export interface FileReceiver {
  /** Throws at once if the request's files, which have at least this many bytes together, are past a limit. */
  expect(bytes: number): Promise<void>;
  /** Stores a file. What it gives can stand in the option `files` of `send.job`. */
  add(name: string, source: FileSource, details: FileDetails): Promise<StoredFile>;
  /** Deletes the files that no job has been given. */
  close(): Promise<void>;
}

/** The files of a store's jobs. Whoever may see a job may read its files. */
export function fileActions(context: ActionContext) {
  const { core, database, tenantId } = context;

  /** `undefined` if the actor can see no such job. */
  async function list(jobId: string): Promise<readonly JobFile[] | undefined> {
    const job = await findVisibleJob(context, jobId);
    return job && maskedJob(job, await secretsOf(context, job, true)).files;
  }

  return {
    list,

    /** `undefined` if the actor can see no such job, or it has no such file. */
    async open(jobId: string, name: string): Promise<OpenFile | undefined> {
      const shown = (await list(jobId))?.find((file) => file.name === name);
      const opened = shown && (await core.files.open(tenantId, jobId, name));
      return opened && { ...opened, file: { ...opened.file, fileName: shown.fileName } };
    },

    /**
     * The files that a job was given, by name, for the option `files` of `send.job`. The new job shares their bytes, and
     * keeps them when the old one goes. There are none if the actor can see no such job.
     */
    async givenTo(jobId: string): Promise<Record<string, StoredFile>> {
      if ((await list(jobId)) === undefined) return {};
      const rows = await database.call(listFiles, { tenantId, id: Number(jobId) });
      const given = rows.filter((row) => row.isGiven);
      return Object.fromEntries(
        given.map((row) => [row.name, new StoredFile(row.content, row.fileName, row.contentType, row.size)]),
      );
    },

    receive(): FileReceiver {
      context.require('admin');
      const upload = core.files.beginUpload(tenantId);
      const { maxFileBytes } = core.settings;
      return {
        async expect(bytes) {
          if (bytes > maxFileBytes) {
            const message = `The files of one request may take ${sizeInWords(maxFileBytes)} together. Split or compress them.`;
            throw new StoreJobsError('file_too_large', message);
          }
          if (bytes > 0) await upload.checkRoom(undefined, bytes);
        },
        add: async (name, source, details) => upload.add(checkFile(name, source, details)),
        close: () => upload.close(),
      };
    },
  };
}
