import parse from 'co-body';
import type { Context } from 'koa';
import { messageOf } from '../../platform/contract/errors.js';
import { Problem } from './problem.js';

function tooLarge(limit: number): Problem {
  return new Problem('body_too_large', `The body is larger than ${limit} bytes. Send less in one request.`);
}

async function readBytes(ctx: Context, limit: number): Promise<Buffer> {
  try {
    // With no encoding, it gives the bytes.
    return (await parse.text(ctx.req, { limit, encoding: '' })) as Buffer;
  } catch (error) {
    // Most clients read no answer until they have sent everything, so the rest is let through and dropped.
    ctx.req.unpipe().resume();
    const { status } = error as { status?: number };
    if (status === 413) throw tooLarge(limit);
    const code = status === 415 ? 'unsupported_media_type' : 'malformed_body';
    throw new Problem(code, `The body could not be read (${messageOf(error)}). Send it plain, or with gzip.`);
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    return bytes.length === 0 ? {} : JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    throw new Problem('malformed_body', `The body must be JSON in UTF-8: ${messageOf(error)}.`);
  }
}

/** Reads a JSON body, or takes it from the host's body parser if that has read it already. None counts as `{}`. */
export async function readBody(ctx: Context, limit: number): Promise<unknown> {
  const type = ctx.request.length === 0 ? null : ctx.is('json', '+json');
  if (type === null) return {};
  if (type === false) {
    throw new Problem(
      'unsupported_media_type',
      'The body must be JSON. Send "Content-Type: application/json".',
    );
  }
  if (ctx.request.length > limit) throw tooLarge(limit);
  if (!ctx.req.readableEnded) return parseJson(await readBytes(ctx, limit));

  const { body } = ctx.request as { body?: unknown };
  if (body === undefined)
    throw new Error('Earlier middleware has read the body, and not set ctx.request.body.');
  if (Buffer.byteLength(JSON.stringify(body)) > limit) throw tooLarge(limit);
  return body;
}
