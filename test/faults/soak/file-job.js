import { buffer } from 'node:stream/consumers';

/** A token's file. Every fifth has several chunks. */
export function fileFor(token) {
  return Buffer.alloc(token % 5 === 0 ? 600_000 : 2000, `${token},`);
}

/** Copies its file and reads the copy. Its result is when the run began and ended, or null if a file was wrong. */
export async function copyFile({ data, files }, now = Date.now) {
  const began = now();
  await files.write('copy', files.read('given'));
  return (await buffer(files.read('copy'))).equals(fileFor(data.token)) ? [began, now()] : null;
}

/** The same work, for loading as an isolated source. */
export default {
  jobTypeId: '50a40000-0000-4000-8000-000000000007',
  name: 'Isolated',
  description: '',
  execute: (jobData) => copyFile(jobData),
};
