import { finalError, StoreJobsError } from '../../contract/errors.js';
import { show } from '../../support/text.js';

const UNITS = [
  ['GB', 1024 ** 3],
  ['MB', 1024 ** 2],
  ['KB', 1024],
] as const;

/** A number of bytes in the largest unit that it fills, to a tenth. */
export function inSizeUnit(bytes: number) {
  const [unit, size] = UNITS.find(([, size]) => bytes >= size) ?? (['bytes', 1] as const);
  return { amount: Number((bytes / size).toFixed(1)), unit };
}

/** A number of bytes for a message, such as `1.5 GB`. */
export function sizeInWords(bytes: number): string {
  const { amount, unit } = inSizeUnit(bytes);
  return bytes === 1 ? '1 byte' : `${amount} ${unit}`;
}

/** A request's files have no names until they come. */
const subject = (name: string | undefined) => (name === undefined ? 'The upload' : `The file ${show(name)}`);

export function fileTooLarge(name: string | undefined, limit: number): StoreJobsError {
  return finalError(
    'file_too_large',
    `${subject(name)} is larger than ${sizeInWords(limit)}, the limit for one file. Split it or compress it.`,
  );
}

export function storageFull(name: string | undefined, limit: number): StoreJobsError {
  return new StoreJobsError(
    'storage_full',
    `${subject(name)} does not fit: a store's files may take ${sizeInWords(limit)} in all. ` +
      'Delete finished jobs that have files, or wait for them to expire.',
  );
}

export function unknownFile(jobId: unknown, name: unknown): StoreJobsError {
  const job = typeof jobId === 'string' && /^\d+$/.test(jobId) ? jobId : show(jobId);
  return finalError('unknown_file', `This store has no job ${job} with a file ${show(name)}.`);
}

export function fileGone(name: string): StoreJobsError {
  return new StoreJobsError(
    'unknown_file',
    `The file ${show(name)} was deleted while it was in use. Try again.`,
  );
}
