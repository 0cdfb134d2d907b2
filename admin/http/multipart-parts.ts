import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { Busboy, type BusboyHeaders } from '@fastify/busboy';
import { messageOf } from '../../platform/contract/errors.js';
import { MOST_GIVEN_FILES } from '../../platform/support/file-names.js';

const MOST_FIELDS = 500;

/** Why a multipart body could not be read. */
export class BadMultipart extends Error {
  constructor(
    readonly reason: 'malformed' | 'too_large',
    message: string,
  ) {
    super(message);
  }
}

export interface FieldPart {
  readonly name: string;
  readonly value: string;
}

/** The request goes on only as its stream is read. */
export interface FilePart {
  readonly name: string;
  readonly stream: Readable;
  readonly fileName: string | undefined;
  readonly contentType: string;
}

/** What the parser needs to know. */
export interface PartRules {
  /** The most bytes in all the fields together. */
  readonly maxFieldBytes: number;
  /** The part with this name is a field even if it is sent as a file. */
  readonly fieldName?: string;
}

const unreadable = (error: unknown) =>
  new BadMultipart('malformed', `The multipart body could not be read: ${messageOf(error)}.`);

function createParser(request: IncomingMessage, { maxFieldBytes, fieldName }: PartRules) {
  try {
    return new Busboy({
      headers: request.headers as BusboyHeaders,
      limits: { fieldSize: maxFieldBytes, fields: MOST_FIELDS, files: MOST_GIVEN_FILES },
      isPartAFile: (name, type, fileName) =>
        name !== fieldName && (fileName !== undefined || type === 'application/octet-stream'),
    });
  } catch (error) {
    throw unreadable(error);
  }
}

/** A request's parts in order. It ends only if the body was whole. What is left when the caller stops is dropped. */
export async function* partsOf(
  request: IncomingMessage,
  rules: PartRules,
): AsyncGenerator<FieldPart | FilePart> {
  const parser = createParser(request, rules);
  const parts = new Readable({ objectMode: true, read() {} });
  const streams: Readable[] = [];
  const fail = (error: BadMultipart) => [parts, ...streams].forEach((stream) => stream.destroy(error));
  const failIfCut = () => request.complete || fail(unreadable('the connection was closed'));
  let fieldBytes = 0;

  parser.on('field', (givenName: string | undefined, value, _isNameCut, isValueCut) => {
    const name = givenName ?? '';
    fieldBytes += Buffer.byteLength(name) + Buffer.byteLength(value);
    if (!isValueCut && fieldBytes <= rules.maxFieldBytes) parts.push({ name, value });
    else fail(new BadMultipart('too_large', `The fields are larger than ${rules.maxFieldBytes} bytes.`));
  });
  parser.on('file', (name: string | undefined, stream, fileName, _encoding, contentType) => {
    // Its error comes when it is read.
    streams.push(stream.on('error', () => {}));
    parts.push({ name: name ?? '', stream, fileName, contentType });
  });
  parser.on('fieldsLimit', () =>
    fail(new BadMultipart('too_large', `There are over ${MOST_FIELDS} fields.`)),
  );
  parser.on('filesLimit', () =>
    fail(new BadMultipart('too_large', `A job takes at most ${MOST_GIVEN_FILES} files.`)),
  );
  parser.on('error', (error) => fail(unreadable(error)));
  parser.on('finish', () => parts.push(null));
  request.on('close', failIfCut).pipe(parser);
  if (request.destroyed) failIfCut();

  try {
    yield* parts;
  } finally {
    // Most clients read no answer until they have sent everything.
    request.off('close', failIfCut).unpipe(parser).resume();
  }
}
