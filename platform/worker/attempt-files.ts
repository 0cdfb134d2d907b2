import { StoreJobsError } from '../contract/errors.js';
import type { JobFile, JobFiles } from '../contract/files.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { fileGone } from '../queue/files/file-errors.js';
import type { FileStore } from '../queue/files/file-store.js';
import { checkWritable, fileFrom, type FileRow, listFiles } from '../queue/files/job-files.js';
import { checkFile, type NewFile, owningSources } from '../queue/files/sources.js';
import { show } from '../support/text.js';
import type { HeldJob } from './held-job.js';
import { ATTEMPT, explainLoss, fence } from './long-jobs.js';

const filePlace = defineRoutine('file_place', { tenant: 'int', id: 'bigint', name: 'text' }).returning<{
  count: number;
  existing: FileRow | null;
}>();

const saveFile = defineRoutine('save_file', {
  ...ATTEMPT,
  name: 'text',
  fileName: 'text',
  contentType: 'text',
  size: 'bigint',
  content: 'uuid',
}).returning<FileRow | null>();

/** The `files` of a job from the queue. A write is fenced by the attempt. */
export function attemptFiles(database: Session, store: FileStore, job: HeldJob): JobFiles {
  const { tenantId, id } = job;
  let over: Promise<void> | undefined;

  async function write(file: NewFile): Promise<JobFile> {
    const { name } = file;
    const { count, existing } = await database.call(filePlace, { tenant: job.tenant, id, name });
    checkWritable(name, count, existing ? fileFrom(existing) : undefined);
    const refuseAsOver = (): never => {
      const message = `This attempt at job ${id} is over, so it cannot write ${show(name)}. Await the write in "execute".`;
      throw new StoreJobsError('job_lost', message);
    };
    const beforeChunk = () => {
      if (job.isOver) refuseAsOver();
    };
    over ??= new Promise((resolve) => job.whenOver(resolve));

    const upload = store.beginUpload(tenantId);
    try {
      // A source that has stalled would otherwise keep its chunks, and the store's room, for as long as the process lives.
      const stored = await Promise.race([
        upload.add(file, { replacedBytes: existing?.size, beforeChunk }),
        over.then(refuseAsOver),
      ]);
      const { fileName, contentType, size, content } = stored;
      const saving = database.call(saveFile, { ...fence(job), name, fileName, contentType, size, content });
      const saved = await explainLoss(job, saving);
      if (saved === null) throw fileGone(name);
      upload.handOver(stored);
      return fileFrom(saved);
    } finally {
      await upload.close();
    }
  }

  return {
    read: (name) => store.read(tenantId, String(id), name),
    write: (name, source, details) => owningSources([source], () => write(checkFile(name, source, details))),
    list: async () => (await database.call(listFiles, { tenantId, id })).map(fileFrom),
  };
}
