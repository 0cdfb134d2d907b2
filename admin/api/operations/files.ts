import { Type } from 'typebox';
import { show } from '../../../platform/calendar/typed-text.js';
import type { OpenFile } from '../../actions/files.js';
import { pick } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { Problem } from '../problem.js';
import { FILES } from './file-schemas.js';
import { found } from './get-job.js';

const LIST = Type.Object({ files: FILES });

/** `GET /jobs/{id}/files`. */
export const listFiles = defineOperation({
  name: 'listFiles',
  method: 'GET',
  path: '/jobs/{id}/files',
  summary: "List a job's files",
  answer: LIST,
  problems: ['unknown_job'],
  handle: async ({ store, id }) => pick(LIST, { files: found(id, await store.files.list(id)) }),
});

/** `GET /jobs/{id}/files/{name}`. */
export const downloadFile = defineOperation({
  name: 'downloadFile',
  method: 'GET',
  path: '/jobs/{id}/files/{name}',
  summary: "Download one of a job's files",
  description: 'The answer is an attachment. One that ends before its `Content-Length` is not whole.',
  answer: Type.Unsafe<OpenFile>({ type: 'string', format: 'binary' }),
  isDownload: true,
  problems: ['unknown_job', 'unknown_file'],
  async handle({ store, id, name }) {
    const opened = await store.files.open(id, name);
    if (opened) return opened;
    found(id, await store.files.list(id));
    throw new Problem(
      'unknown_file',
      `Job ${id} has no file "${show(name)}". GET /jobs/${id}/files lists them.`,
    );
  },
});
