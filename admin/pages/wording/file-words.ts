import type { StoreJobsError } from '../../../platform/contract/errors.js';
import { inSizeUnit } from '../../../platform/queue/files/file-errors.js';
import type { Page } from '../web/page.js';
import type { Words } from './words.js';

/** Such as "1.5 MB". */
export function sizeInWords(words: Words, bytes: number): string {
  const { amount, unit } = inSizeUnit(bytes);
  return unit === 'bytes' ? words.t('files.bytes', { count: bytes }) : `${words.number(amount)} ${unit}`;
}

/** Why an uploaded file was not taken. */
export function fileRefusalInWords({ site, words }: Page, { code }: StoreJobsError): string {
  const { maxFileBytes, maxStoreFileBytes } = site.actions.fileLimits;
  return code === 'storage_full'
    ? words.t('files.storageFull', { limit: sizeInWords(words, maxStoreFileBytes) })
    : words.t('files.tooLarge', { limit: sizeInWords(words, maxFileBytes) });
}
