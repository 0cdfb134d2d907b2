import { Type } from 'typebox';
import { integer, oneOf, text, time } from '../json-schema.js';

const FILE = Type.Object(
  {
    name: text('The name by which the job knows it, and which its address has.'),
    fileName: text('The name under which it is downloaded.'),
    contentType: Type.String(),
    size: integer('In bytes.'),
    origin: oneOf(['given', 'written']),
    createdAt: time(),
  },
  { title: 'JobFile' },
);

/** A job's files. */
export const FILES = Type.Array(FILE, {
  description: 'The files that it was given and then those that it has written, each by name.',
});
