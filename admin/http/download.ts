import type { Context } from 'koa';
import { byteStream } from '../../platform/queue/files/byte-stream.js';
import { UNKNOWN_TYPE } from '../../platform/queue/files/sources.js';
import type { OpenFile } from '../actions/files.js';

/** The types that a browser takes neither as a page nor as a script or style of one. */
const INERT_TYPE =
  /^(text\/(csv|plain|tab-separated-values)|image\/(png|jpeg|gif|webp)|application\/(json|x-ndjson|pdf|zip|gzip|vnd\.[\w.-]+)) *(;|$)/i;

/** Answers with a file, as an attachment that no browser shows or runs. A download that is cut short lacks its stated length. */
export function sendFile(ctx: Context, { file, chunks }: OpenFile): void {
  ctx.status = 200;
  ctx.attachment(file.fileName, { fallback: file.fileName.replace(/[^ -~]|["%]/g, '_') });
  ctx.set({
    'Content-Type': INERT_TYPE.test(file.contentType) ? file.contentType : UNKNOWN_TYPE,
    'Content-Security-Policy': "default-src 'none'; sandbox",
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'no-store',
  });
  ctx.body = byteStream(chunks);
  ctx.length = file.size;
}
