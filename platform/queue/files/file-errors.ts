import { finalError, StoreJobsError } from '../../contract/errors.js';
import { show } from '../../support/text.js';

const UNITS = [
  ['GB', 1024 ** 3],
  ['MB', 1024 ** 2],
  ['KB', 1024],
] as const;

/** A number of bytes for a message, such as `1.5 GB`. */
export function sizeInWords(bytes: number): string {
  const unit = UNITS.find(([, size]) => bytes >= size);
  return unit ? `${Number((bytes / unit[1]).toFixed(1))} ${unit[0]}` : `${bytes} bytes`;
}

export function fileTooLarge(name: string, limit: number): StoreJobsError {
  return finalError(
    'file_too_large',
    `The file ${show(name)} is larger than ${sizeInWords(limit)}, the limit for one file. Split it or compress it.`,
  );
}

export function storageFull(name: string, limit: number): StoreJobsError {
  return new StoreJobsError(
    'storage_full',
    `The file ${show(name)} does not fit: a store's files may take ${sizeInWords(limit)} in all. ` +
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
