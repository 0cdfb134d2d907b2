import { defineRoutine } from '../../database/define-routine.js';
import type { Session } from '../../database/session.js';
import { refuseAbsent } from '../../tenants/departures.js';
import { fileTooLarge, storageFull } from './file-errors.js';

/** How long a count of a store's bytes is trusted, since other processes write too. */
const COUNT_TRUSTED_MS = 500;
const MOST_STORES_REMEMBERED = 1000;

const countBytes = defineRoutine('count_file_bytes', { tenantId: 'text' }).returning<number | null>();

/** The host's limits for one file and for one store's files. */
export interface FileSettings {
  readonly maxFileBytes: number;
  readonly maxStoreFileBytes: number;
}

/** A file that is being written. */
export interface Growing {
  readonly name: string | undefined;
  /** How much of it is stored. */
  readonly storedBytes: number;
  /** The size of the file that it will replace. */
  readonly replacedBytes: number;
}

/** Holds files to the limits. It counts a store's bytes now and then, and always before it refuses. */
export class FileLimits {
  private readonly counts = new Map<string, { bytes: number; at: number }>();

  constructor(private readonly settings: FileSettings) {}

  /** Throws unless a file may grow by this much. */
  async check(session: Session, tenantId: string, file: Growing, moreBytes: number): Promise<void> {
    const { maxFileBytes, maxStoreFileBytes } = this.settings;
    if (file.storedBytes + moreBytes > maxFileBytes) throw fileTooLarge(file.name, maxFileBytes);
    const fits = (bytes: number) => bytes + moreBytes - file.replacedBytes <= maxStoreFileBytes;

    const count = this.counts.get(tenantId);
    if (count && performance.now() - count.at < COUNT_TRUSTED_MS && fits(count.bytes)) return;
    const bytes = await session.call(countBytes, { tenantId });
    if (bytes === null) return refuseAbsent(session, tenantId);
    if (this.counts.size >= MOST_STORES_REMEMBERED) this.counts.clear();
    this.counts.set(tenantId, { bytes, at: performance.now() });
    if (!fits(bytes)) throw storageFull(file.name, maxStoreFileBytes);
  }

  /** Counts bytes that are about to be written. */
  add(tenantId: string, bytes: number): void {
    const count = this.counts.get(tenantId);
    if (count) count.bytes += bytes;
  }
}
