import { Type } from 'typebox';
import { time } from '../json-schema.js';

const FILE = Type.Object(
  {
    name: Type.String({ description: 'The name by which the job knows it, and which its address has.' }),
    fileName: Type.String({ description: 'The name under which it is downloaded.' }),
    contentType: Type.String(),
    size: Type.Integer({ description: 'In bytes.' }),
    origin: Type.Enum(['given', 'written'], { type: 'string' }),
    createdAt: time(),
  },
  { title: 'JobFile' },
);

/** A job's files. */
export const FILES = Type.Array(FILE, {
  description: 'The files that it was given and then those that it has written, each by name.',
});
