import type { Readable } from 'node:stream';
import type { JobFile, JobFiles } from '../../../contract/files.js';
import type { ScheduleOptions } from '../../../contract/job-options.js';
import { byteStream } from '../../../queue/files/byte-stream.js';
import {
  checkFile,
  checkGivenFiles,
  type NewFile,
  owningSources,
  sourcesIn,
} from '../../../queue/files/sources.js';
import { crossingFile, type Pull, pulled } from '../crossing-files.js';
import type { GuestRun } from './guest-run.js';

let lastReading = 0;

/** A stream of a file that the node reads: the job's own, or else that of the job with this id. */
export function readFromNode(run: GuestRun, from: { name: unknown; jobId?: unknown }): Readable {
  const no = (lastReading += 1);
  const pull = (stop?: boolean) => run.call(['files', 'read'], [no, from, stop]);
  return byteStream(pulled(pull as Pull));
}

/** The `files` of an isolated job. */
export function guestFiles(run: GuestRun): JobFiles {
  return {
    read: (name) => readFromNode(run, { name }),
    write: (name, source, details) =>
      owningSources([source], async () => {
        const file = checkFile(name, source, details);
        return (await run.call(['files', 'write'], [name, ...crossingFile(file)])) as JobFile;
      }),
    list: async () => (await run.call(['files', 'list'], [])) as JobFile[],
  };
}

/** `jobs.schedule` with files. `send` makes the call, and the node checks which files the type requires. */
export function scheduleWithFiles(
  send: (...args: unknown[]) => Promise<unknown>,
  job: unknown,
  data: unknown,
  { files, ...options }: ScheduleOptions,
): Promise<unknown> {
  return owningSources(sourcesIn(files), async () => {
    const checked = [...checkGivenFiles({ name: '', files: null }, files)];
    const crossing = checked.map(([name, file]) => [name, crossingFile(file as NewFile)] as const);
    const details = Object.fromEntries(crossing.map(([name, [each]]) => [name, each]));
    const pulls = Object.fromEntries(crossing.map(([name, [, pull]]) => [name, pull]));
    return send(job, data, options, details, pulls);
  });
}
