import type { Command } from 'commander';
import type { Erasure, ErasureCounts, ErasurePreview } from '../../../platform/contract/erasure.js';
import { valuesInLines } from '../../actions/erasures.js';
import type { Client } from '../client.js';
import { readText } from '../data-file.js';
import type { Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { aligned, counted, table, withProgress } from '../terminal.js';

type EraseFlags = StoreFlag & { file?: string; yes?: boolean };

function countLines(counts: ErasureCounts): string[] {
  return aligned([
    ['Jobs', counts.jobs],
    ['Jobs cancelled', counts.cancelled],
    ['Files deleted', counts.files],
    ['Events', counts.events],
    ['Batches', counts.batches],
    ['Schedules removed', counts.schedules],
    ['Event log lines', counts.eventLogLines],
    ['Audit entries', counts.auditEntries],
  ]);
}

function unsureLines({ unsure, unsureKeys }: ErasurePreview): string[] {
  if (unsure === 0) return [];
  return [
    `${counted(unsure, 'key')} will be left, since a value in a longer word may be someone else's:`,
    ...unsureKeys.map((key) => `  ${key}`),
    ...(unsure > unsureKeys.length ? [`  and ${unsure - unsureKeys.length} more`] : []),
    "If a key is the customer's, add it as a value. The jobs that have it are then cancelled and erased too.",
  ];
}

function stateOf({ state, percent, stopping, left, unsure }: Erasure): string {
  if (state === 'done') return left + unsure > 0 ? 'partly done' : state;
  return stopping > 0 ? `waiting for ${counted(stopping, 'job')}` : `${percent}%`;
}

function endingOf({ state, stopping, unsure }: Erasure): string {
  if (state === 'done' && unsure > 0)
    return `Partly done: it has left ${counted(unsure, 'key')} that may be someone else's. For a list, run this again without --yes.`;
  if (state === 'done') return 'Erased.';
  const cause = stopping > 0 ? `${counted(stopping, 'cancelled job')} to stop` : 'an open transaction to end';
  return `It is waiting for ${cause}. A job server then erases the rest: see "storejobs erasures".`;
}

async function erase(client: Client, given: string[], flags: EraseFlags): Promise<Outcome> {
  const { erasures } = await client.store(flags.store);
  const { file } = flags;
  const text = file === undefined ? '' : await readText(file, file === '-' ? 'Standard input' : file);
  const values = [...given, ...valuesInLines(text)];
  if (!flags.yes) {
    const counts = await withProgress(() => 'Counting', erasures.preview({ values }));
    const lines = [
      ...countLines(counts),
      ...unsureLines(counts),
      'This is a preview, and nothing has changed. Add --yes to erase for good.',
    ];
    return { json: { preview: true, ...counts }, lines };
  }

  const stored = await erasures.store({ values });
  const { settled, percent } = stored.carryOut();
  await withProgress(() => `Erasing: ${percent()}%`, settled());
  const erasure = await erasures.get(stored.erasure.id);
  return { json: erasure, lines: [...countLines(erasure), endingOf(erasure)] };
}

async function list(client: Client, flags: StoreFlag): Promise<Outcome> {
  const erasures = await (await client.store(flags.store)).erasures.list();
  const columns: Record<string, (erasure: Erasure) => string | number | Date> = {
    ID: ({ id }) => id,
    STARTED: ({ startedAt }) => startedAt,
    STATE: stateOf,
    JOBS: ({ jobs }) => jobs,
    CANCELLED: ({ cancelled }) => cancelled,
    EVENTS: ({ events }) => events,
    LEFT: ({ left }) => left,
    UNSURE: ({ unsure }) => unsure,
  };
  return { json: erasures, lines: table(erasures, columns, 'Nothing has been erased in this store.') };
}

/** `erase` and `erasures`. */
export function addEraseCommands(program: Command, runner: CommandRunner): void {
  storeCommand(
    program,
    'erase [value...]',
    "Erase a customer's values from a store, and cancel the jobs that have them.",
  )
    .option(
      '-f, --file <file>',
      "values, one a line, or '-' for standard input; keeps them out of the shell's history",
    )
    .option('--yes', 'go ahead; without it, the command only counts')
    .action(runner.withClient(erase));
  storeCommand(program, 'erasures', "List a store's latest erasures, and how far each is.").action(
    runner.withClient(list),
  );
}
