import type { Job } from '../../../platform/contract/job.js';
import { sendFile } from '../../http/download.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { sizeInWords } from '../wording/file-words.js';

/** A job's files as its page lists them. */
export function rowsOfFiles(page: Page, { id, files }: Job) {
  return files.map((file) => ({
    ...file,
    url: page.storeUrl(['jobs', id, 'files', file.name]),
    size: sizeInWords(page.words, file.size),
  }));
}

async function download(page: Page, scope: Scope): Promise<void> {
  sendFile(page.ctx, found(await scope.files.open(page.param('job'), page.param('file'))));
}

/** Downloads. */
export const jobFileRoutes = [storeRoute('GET /jobs/:job/files/:file', 'viewer', download)];
