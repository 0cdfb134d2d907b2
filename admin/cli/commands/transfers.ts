import { open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { MoveReport, MoveStage } from '../../../platform/contract/tenant-transfer.js';
import { show } from '../../../platform/support/text.js';
import type { Departure } from '../../actions/transfers.js';
import { parseDuration } from '../arguments.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import type { CommandRunner } from '../runner.js';
import { saveWhole } from '../save-whole.js';
import { writeLines } from '../terminal.js';

interface MoveFlags {
  to?: string;
  wait?: number;
  abandon?: boolean;
}

const STAGES: Record<MoveStage, string> = {
  copying: 'Copying the store, while it goes on working.',
  waiting: 'Waiting for its running jobs and open transactions.',
  pausing: 'Pausing it, to copy the rest.',
  cleaning: 'It has arrived, so send its calls to the new database now. Deleting the old copy.',
};

const actionsOf = ({ actions, actor }: Client) => actions.acrossStores(actor);
const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

/** One line on a store that is leaving the database, or has left. */
export function moveInWords({ tenantId, state, destination }: Departure): string {
  if (state === 'moved') return `${tenantId} has moved to ${destination}.`;
  const doing = state === 'paused' ? 'is paused for its move' : 'is being copied';
  return `${tenantId} ${doing} to ${destination}. If "storejobs stores move" has stopped, run it again.`;
}

const lookAt = (path: string) => stat(path).catch(() => undefined);

/** It comes before the export, which is audited as soon as it begins. */
async function checkNewFile(file: string): Promise<void> {
  if (await lookAt(file)) throw mistake(`The file ${show(file)} already exists. Name another, or delete it.`);
  if (!(await lookAt(dirname(file)))?.isDirectory())
    throw mistake(`There is no folder ${show(dirname(file))} to export to. Make it, or name another.`);
}

function exporting(runner: CommandRunner) {
  return async (client: Client, signal: AbortSignal, typed: string, file = '-'): Promise<Outcome> => {
    if (file === '-' && (process.stdout.isTTY || runner.asJson))
      throw mistake('Name a file for the export. Without --json, it can also be piped to another program.');
    if (file !== '-') await checkNewFile(file);
    const { tenantId: id } = await client.store(typed);
    const bytes = await actionsOf(client).exportStore(id, signal);
    if (file === '-') {
      await pipeline(bytes, process.stdout, { end: false });
      return { json: null, lines: [] };
    }
    // Only its owner can read it.
    await saveWhole(bytes, file, { mode: 0o600, flush: true });
    return { json: { id, file, bytes: (await stat(file)).size }, lines: [`Exported ${id} to ${file}.`] };
  };
}

async function importFrom(client: Client, signal: AbortSignal, file: string): Promise<Outcome> {
  if (file !== '-' && (await lookAt(file))?.isDirectory() !== false)
    throw mistake(`There is no file ${show(file)} to import. Name one that "stores export" has written.`);
  const stream = file === '-' ? process.stdin : (await open(file)).createReadStream();
  const store = await actionsOf(client).importStore(addAbortSignal(signal, stream), signal);
  const lines = [`Imported ${store.id}, suspended. Start it with: storejobs stores resume ${store.id}`];
  return { json: store, lines };
}

async function abandon(client: Client, id: string): Promise<Outcome> {
  const move = await actionsOf(client).abandonMove(id);
  if (move === undefined) throw mistake(`The store ${show(id)} has no unfinished move.`);
  const lines = [`Abandoned the move. ${id} goes on here.`];
  if (move.state === 'paused')
    lines.push(`If ${move.destination} comes back with a copy of it, remove that copy.`);
  return { json: { id, abandoned: move.destination }, lines };
}

function linesOf(id: string, { destination, pauseMs, heldMs }: MoveReport): string[] {
  if (pauseMs === undefined || heldMs === undefined)
    return [`${id} has already arrived in ${destination}. The move is finished.`];
  return [
    `Moved ${id} to ${destination}. Send its calls to the platform on that database.`,
    `Its calls were refused for ${seconds(pauseMs)}, and no job started for ${seconds(heldMs)}.`,
  ];
}

function moving(runner: CommandRunner) {
  return async (client: Client, signal: AbortSignal, typed: string, flags: MoveFlags): Promise<Outcome> => {
    const id = typed.trim();
    if (flags.abandon) return abandon(client, id);
    if (flags.to === undefined) throw mistake('Say where to, with --to and the URL of the other database.');
    // A store that is paused or has moved is not found, and the move must still be finished.
    if (!(await actionsOf(client).hasMove(id))) await client.store(id);
    const report = await actionsOf(client).moveStore(id, {
      to: flags.to,
      ...(flags.wait !== undefined && { waitMs: flags.wait }),
      signal,
      onStage: (stage) => runner.asJson || writeLines(process.stderr, [STAGES[stage]]),
    });
    return { json: { id, ...report }, lines: linesOf(id, report) };
  };
}

/** `stores export`, `import` and `move`. */
export function addTransferCommands(stores: Command, runner: CommandRunner): void {
  stores
    .command('export <id> [file]')
    .description("Write one snapshot of a store's data to a file, or to standard output.")
    .action(runner.withSignal(exporting(runner)));
  stores
    .command('import <file>')
    .description("Add the store in an export, suspended. '-' reads standard input.")
    .action(runner.withSignal(importFrom));
  stores
    .command('move <id>')
    .description('Move a live store to another database. Run it again to finish a move that was cut short.')
    .option('--to <url>', 'the other database')
    .option(
      '--wait <time>',
      'how long to wait for running jobs and open transactions; 60s by default',
      parseDuration,
    )
    .addOption(
      new Option(
        '--abandon',
        'give up a move whose other database is lost, and keep the store here',
      ).conflicts('to'),
    )
    .action(runner.withSignal(moving(runner)));
}
