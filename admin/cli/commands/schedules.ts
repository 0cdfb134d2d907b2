import type { Command } from 'commander';
import { show } from '../../../platform/calendar/typed-text.js';
import type { Dictionary } from '../../../platform/contract/dictionary.js';
import { StoreJobsError } from '../../../platform/contract/errors.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import type { EditableData } from '../../actions/older-data.js';
import type { EditDetails, ScheduleEdit } from '../../actions/schedules.js';
import {
  parseInstant,
  parsePairs,
  parseSchedule,
  repeated,
  SCHEDULE_FORMS,
  scheduleText,
} from '../arguments.js';
import { type Client, named, nearest } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { brief, table } from '../terminal.js';

const STOPPED = {
  suspended: 'the store is suspended',
  disabled: 'its plugin is disabled',
  forbidden: 'merchants may not run its job',
};

const FORMS_HELP = `\nSchedules:\n  ${SCHEDULE_FORMS.replaceAll(', ', '\n  ')}`;

function statusOf({ error, stoppedBy, paused, served }: ScheduleInfo): string {
  if (error !== undefined) return 'broken';
  if (paused) return 'paused';
  return stoppedBy ?? (served ? 'active' : 'no node');
}

function linesOf(schedules: ScheduleInfo[]): string[] {
  return table(
    schedules,
    {
      NAME: ({ id, jobTypeId, name, label }) => (id === jobTypeId ? name : `${id} (${label ?? name})`),
      SCHEDULE: (info) => scheduleText(info.schedule) + (info.isOverridden ? ' (changed)' : ''),
      ZONE: (info) => info.timeZone,
      STATUS: statusOf,
      'NEXT RUN': (info) => info.nextRunAt,
      'LAST RUN': (info) => info.lastRunAt,
      'LAST STATE': (info) => (info.retryAt ? 'retrying' : info.lastState),
      'LAST ERROR': (info) => brief(info.lastError),
    },
    'There are no schedules here.',
  );
}

async function schedulesOf(client: Client, flags: StoreFlag) {
  const store = await client.store(flags.store);
  // In a project that has never started, this registers the recurring plugins.
  await client.jobTypes();
  return { store, all: await store.schedules.list() };
}

/** `prefer` is for a name that a plugin's schedule shares with one that was added. */
async function find(
  client: Client,
  typed: string,
  flags: StoreFlag,
  prefer: 'plugins' | 'added' = 'plugins',
) {
  const { store, all } = await schedulesOf(client, flags);
  // A plugin's name means its own schedule, rather than others that run the same job.
  const own = all.filter(({ id, jobTypeId }) => id === jobTypeId);
  const idOf = ({ id }: ScheduleInfo) => id;
  const added = all.filter(({ owner }) => owner !== undefined);
  const labelled = added.map((each) => ({ name: each.label!, each }));
  const byLabel = () => named(labelled, typed, ({ each }) => each.id)?.each;
  const info =
    all.find(({ id }) => id === typed) ??
    (prefer === 'added' ? byLabel() : undefined) ??
    named(own, typed, idOf) ??
    byLabel() ??
    named(all, typed, idOf);
  if (info) return { store, info };
  const message = `The store "${store.tenantId}" has no schedule "${show(typed)}".${nearest(typed, [...all, ...labelled])}`;
  throw new StoreJobsError('unknown_schedule', message);
}

async function list(client: Client, flags: StoreFlag): Promise<Outcome> {
  const { all } = await schedulesOf(client, flags);
  return { json: all, lines: linesOf(all) };
}

function editing(edit: ScheduleEdit) {
  return async (client: Client, name: string, { store: id, ...details }: StoreFlag & EditDetails) => {
    const { store, info } = await find(client, name, { store: id });
    const edited = await store.schedules.edit(edit, info.id, details);
    const lines = linesOf([edited]);
    if (edited.stoppedBy) lines.push(`It will not run while ${STOPPED[edited.stoppedBy]}.`);
    if (info.retryAt && edited.lastState === 'failed') lines.push('Its failed run will not be tried again.');
    return { json: edited, lines };
  };
}

async function set(client: Client, name: string, words: string[], flags: StoreFlag & { timeZone?: string }) {
  const schedule = parseSchedule(words.join(' '), flags.timeZone);
  return editing('set')(client, name, { store: flags.store, schedule });
}

async function run(client: Client, name: string, flags: StoreFlag): Promise<Outcome> {
  const { store, info } = await find(client, name, flags);
  const { jobId: id, started, hurried } = await store.schedules.runNow(info.id);
  let what = started ? `Triggered "${info.name}"` : `The last run of "${info.name}" has yet to end`;
  if (hurried) what = `The last run of "${info.name}" was waiting to be tried again, and is now due`;
  return { json: { id, started }, lines: [`${what}${id === undefined ? '' : `: job ${id}`}.`] };
}

interface OwnFlags extends StoreFlag {
  timeZone?: string;
  label?: string;
  data?: string[];
  unset?: string[];
}

async function addOwn(client: Client, job: string, words: string[], flags: OwnFlags): Promise<Outcome> {
  const store = await client.store(flags.store);
  const added = await store.schedules.own.add((await client.jobType(job)).jobTypeId, {
    label: flags.label,
    schedule: parseSchedule(words.join(' '), flags.timeZone),
    data: parsePairs(flags.data ?? []),
  });
  return { json: added, lines: linesOf([added]) };
}

function editedData(
  { data, leftOut }: EditableData,
  given: Dictionary,
  unset: readonly string[],
): Dictionary {
  const lost = leftOut.filter((key) => !Object.hasOwn(given, key) && !unset.includes(key));
  if (lost.length > 0) {
    throw mistake(
      `Its data was saved for another version of the job. Give each of these again with --data, or drop it with --unset: ${lost.join(', ')}.`,
    );
  }
  return Object.fromEntries(Object.entries({ ...data, ...given }).filter(([key]) => !unset.includes(key)));
}

async function editOwn(client: Client, name: string, words: string[], flags: OwnFlags): Promise<Outcome> {
  const { store, info } = await find(client, name, flags, 'added');
  const { label, timeZone, data: pairs = [], unset = [] } = flags;
  if (timeZone !== undefined && words.length === 0) throw mistake('--time-zone needs a schedule.');
  const edited = await store.schedules.own.change(info.id, {
    label,
    schedule: words.length > 0 ? parseSchedule(words.join(' '), timeZone) : undefined,
    data:
      pairs.length + unset.length > 0
        ? editedData(await store.editableData(info), parsePairs(pairs), unset)
        : undefined,
    ifRevision: info.revision,
  });
  return { json: edited, lines: linesOf([edited]) };
}

async function removeOwn(client: Client, name: string, flags: StoreFlag): Promise<Outcome> {
  const { store, info } = await find(client, name, flags, 'added');
  const { id, label } = await store.schedules.own.remove(info.id);
  return { json: { id }, lines: [`Removed the schedule "${label}".`] };
}

/** `schedules`. */
export function addScheduleCommands(program: Command, runner: CommandRunner): void {
  const schedules = program
    .command('schedules')
    .description("List and change a store's recurring schedules.");
  const add = (usage: string, text: string) => storeCommand(schedules, usage, text);

  add('list', 'List the schedules, with their next and last runs.').action(runner.withClient(list));
  const withOwnOptions = (command: Command) =>
    command
      .option('--label <text>', "a name for people; by default the job's")
      .option('-d, --data <key=value>', 'a field of the data; repeat it for more', repeated)
      .option('--time-zone <zone>', "in place of the store's")
      .addHelpText('after', FORMS_HELP);
  withOwnOptions(add('add <job> <schedule...>', "Add a schedule of the store's own.")).action(
    runner.withClient(addOwn),
  );
  withOwnOptions(add('edit <name> [schedule...]', 'Change the times, name or data of one that was added.'))
    .option('--unset <key>', 'a field to remove from the data; repeat it for more', repeated)
    .action(runner.withClient(editOwn));
  add('remove <name>', 'Remove one that was added.').action(runner.withClient(removeOwn));
  add('set <name> <schedule...>', "Override a schedule's default for this store.")
    .option('--time-zone <zone>', "in place of the store's")
    .addHelpText('after', FORMS_HELP)
    .action(runner.withClient(set));
  add('reset <name>', "Go back to the plugin's default.").action(runner.withClient(editing('reset')));
  add('pause <name>', 'Pause a schedule.')
    .option('--until <time>', 'such as 2030-01-31T09:00+01:00', parseInstant)
    .action(runner.withClient(editing('pause')));
  add('resume <name>', 'End a pause.').action(runner.withClient(editing('resume')));
  add('run <name>', 'Run it once, now.').action(runner.withClient(run));
}
