import { createWriteStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { show } from '../../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../../platform/contract/errors.js';
import type { Job } from '../../../platform/contract/job.js';
import { sizeInWords } from '../../../platform/queue/files/file-errors.js';
import type { OpenFile } from '../../actions/files.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { saveWhole } from '../save-whole.js';
import { shownJob } from '../shown-job.js';
import { table, withProgress } from '../terminal.js';

async function list(client: Client, typedId: string, flags: StoreFlag): Promise<Outcome> {
  const { id, files } = await shownJob(await client.store(flags.store), typedId);
  const lines = table(
    files,
    {
      NAME: (file) => file.name,
      'FILE NAME': (file) => file.fileName,
      SIZE: (file) => sizeInWords(file.size),
      TYPE: (file) => file.contentType,
      ORIGIN: (file) => file.origin,
    },
    `Job ${id} has no files.`,
  );
  return { json: { files }, lines };
}

/** The one file that a job has, or else the one that it has written. */
function onlyName({ id, files }: Job): string {
  const written = files.filter((file) => file.origin === 'written');
  const [only, another] = written.length > 0 ? written : files;
  if (only === undefined) throw new StoreJobsError('unknown_file', `Job ${id} has no files.`);
  if (another) throw mistake(`Job ${id} has several files. Name one. See: storejobs jobs files ${id}`);
  return only.name;
}

/** A device or a pipe is written as it is. */
async function save({ chunks }: OpenFile, path: string): Promise<void> {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    return pipeline(chunks, createWriteStream(path));
  await saveWhole(chunks, path);
}

/** The job's id comes first, because the name is the uploader's choice, and could be that of one of the project's files. */
function pathFor(id: string, { file }: OpenFile, output: string | undefined): string {
  const name = `${id}-${file.fileName.replace(/[<>:"|?*]/g, '_')}`;
  if (output === undefined) return name;
  return statSync(output, { throwIfNoEntry: false })?.isDirectory() ? join(output, name) : output;
}

function downloading(runner: CommandRunner) {
  return async (
    client: Client,
    typedId: string,
    typedName: string | undefined,
    flags: StoreFlag & { output?: string },
  ): Promise<Outcome> => {
    if (flags.output === '-' && runner.asJson) throw mistake('Give either --json or "--output -", not both.');
    const store = await client.store(flags.store);
    const job = await shownJob(store, typedId);
    const name = typedName ?? onlyName(job);
    const opened = await store.files.open(job.id, name);
    if (opened === undefined) {
      const message = `Job ${job.id} has no file "${show(name)}". See: storejobs jobs files ${job.id}`;
      throw new StoreJobsError('unknown_file', message);
    }
    if (flags.output === '-') {
      await pipeline(opened.chunks, process.stdout, { end: false });
      return { json: null, lines: [] };
    }
    const path = pathFor(job.id, opened, flags.output);
    const size = sizeInWords(opened.file.size);
    await withProgress(() => `Downloading ${size}`, save(opened, path));
    return { json: { ...opened.file, path }, lines: [`Saved ${size} as ${path}`] };
  };
}

/** `jobs files` and `jobs download`. */
export function addFileCommands(jobs: Command, runner: CommandRunner): void {
  storeCommand(jobs, 'files <id>', 'List the files that a job was given and has written.').action(
    runner.withClient(list),
  );
  storeCommand(
    jobs,
    'download <id> [name]',
    "Save one of a job's files. The name is needless if it has written only one.",
  )
    .option('-o, --output <path>', 'a file or a folder; - writes to standard output')
    .action(runner.withClient(downloading(runner)));
}
