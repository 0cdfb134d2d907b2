import type { Context } from 'koa';
import { messageOf } from '../../platform/contract/errors.js';
import type { FileReceiver } from '../actions/files.js';
import { BadMultipart } from '../http/multipart-parts.js';
import { leastFileBytes, type Multipart, readMultipart } from '../http/multipart.js';
import { Problem } from './problem.js';

/** The part of a multipart body that holds what would otherwise be the body. */
export const JSON_PART = 'job';

function jsonIn({ [JSON_PART]: texts, ...others }: Multipart['fields']): unknown {
  if (texts?.length !== 1 || Object.keys(others).length > 0) {
    const detail = `A multipart body must have one part "${JSON_PART}", with JSON. Each other part must be a file, with a filename.`;
    throw new Problem('malformed_body', detail);
  }
  try {
    return JSON.parse(texts[0]!.replace(/^\ufeff/, ''));
  } catch (error) {
    throw new Problem('malformed_body', `The part "${JSON_PART}" must be JSON: ${messageOf(error)}.`);
  }
}

/** Reads a body with files. If its JSON comes before them, `checkEarly` can refuse it before any is stored. */
export async function readUpload(
  ctx: Context,
  receiver: FileReceiver,
  maxFieldBytes: number,
  checkEarly: (body: unknown) => Promise<void>,
) {
  async function receiverFor(fields: Multipart['fields']): Promise<FileReceiver> {
    if (JSON_PART in fields) await checkEarly(jsonIn(fields));
    return receiver;
  }

  await receiver.expect(leastFileBytes(ctx, maxFieldBytes));
  try {
    const { fields, files, digests } = await readMultipart(ctx, {
      maxFieldBytes,
      fieldName: JSON_PART,
      receiverFor,
    });
    return { body: jsonIn(fields), files, digests };
  } catch (error) {
    if (!(error instanceof BadMultipart)) throw error;
    throw new Problem(error.reason === 'too_large' ? 'body_too_large' : 'malformed_body', error.message);
  }
}
