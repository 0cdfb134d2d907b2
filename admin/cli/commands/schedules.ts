import type { Command } from 'commander';
import { show } from '../../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../../platform/contract/errors.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { maskedSchedule } from '../../../platform/support/mask-data.js';
import { scheduleChange, type ScheduleEdit } from '../../actions/schedule-change.js';
import { type Actions, type StoreFlag, storeOption } from '../actions.js';
import { parseInstant, parseSchedule, SCHEDULE_FORMS, scheduleText } from '../arguments.js';
import { type Client, named, nearest, type Store } from '../client.js';
import type { Outcome } from '../outcome.js';
import { table } from '../terminal.js';

function statusOf({ error, stoppedBy, paused, served }: ScheduleInfo): string {
  if (error !== undefined) return 'broken';
  if (paused) return 'paused';
  return stoppedBy ?? (served ? 'active' : 'no node');
}

function linesOf(schedules: ScheduleInfo[]): string[] {
  return table(
    schedules,
    {
      NAME: ({ id, jobTypeId, name }) => (id === jobTypeId ? name : `${id} (${name})`),
      SCHEDULE: (info) => scheduleText(info.schedule) + (info.isOverridden ? ' (changed)' : ''),
      ZONE: (info) => info.timeZone,
      STATUS: statusOf,
      'NEXT RUN': (info) => info.nextRunAt,
      'LAST RUN': (info) => info.lastRunAt,
      'LAST STATE': (info) => info.lastState,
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

async function find(client: Client, typed: string, flags: StoreFlag) {
  const { store, all } = await schedulesOf(client, flags);
  // A plugin's name means its own schedule, rather than others that run the same job.
  const own = all.filter(({ id, jobTypeId }) => id === jobTypeId);
  const idOf = ({ id }: ScheduleInfo) => id;
  const info = all.find(({ id }) => id === typed) ?? named(own, typed, idOf) ?? named(all, typed, idOf);
  if (info) return { store, info };
  const message = `The store "${store.tenantId}" has no schedule "${show(typed)}".${nearest(typed, all)}`;
  throw new StoreJobsError('unknown_schedule', message);
}

async function edited(
  store: Store,
  edit: ScheduleEdit,
  info: ScheduleInfo,
  now: ScheduleInfo,
): Promise<Outcome> {
  if (now.revision !== info.revision) await store.record(scheduleChange(edit, info, now));
  return { json: maskedSchedule(now), lines: linesOf([now]) };
}

async function list(client: Client, flags: StoreFlag): Promise<Outcome> {
  const { all } = await schedulesOf(client, flags);
  return { json: all.map(maskedSchedule), lines: linesOf(all) };
}

async function set(client: Client, name: string, words: string[], flags: StoreFlag & { timeZone?: string }) {
  const schedule = parseSchedule(words.join(' '), flags.timeZone);
  const { store, info } = await find(client, name, flags);
  return edited(store, 'set', info, await store.schedules.set(info.id, schedule));
}

async function pause(client: Client, name: string, flags: StoreFlag & { until?: Date }): Promise<Outcome> {
  const { store, info } = await find(client, name, flags);
  return edited(store, 'pause', info, await store.schedules.pause(info.id, { until: flags.until }));
}

function undoing(edit: 'reset' | 'resume') {
  return async (client: Client, name: string, flags: StoreFlag): Promise<Outcome> => {
    const { store, info } = await find(client, name, flags);
    return edited(store, edit, info, await store.schedules[edit](info.id));
  };
}

async function run(client: Client, name: string, flags: StoreFlag): Promise<Outcome> {
  const { store, info } = await find(client, name, flags);
  const id = await store.schedules.trigger(info.id);
  const started = (await store.schedules.get(info.id))?.triggers !== info.triggers;
  if (started) await store.record({ action: 'schedule.trigger', subject: info.name });
  const what = started ? `Triggered "${info.name}"` : `The last run of "${info.name}" has yet to end`;
  return { json: { id, started }, lines: [`${what}${id === undefined ? '' : `: job ${id}`}.`] };
}

/** `schedules`. */
export function addScheduleCommands(program: Command, actions: Actions): void {
  const schedules = program
    .command('schedules')
    .description("List and change a store's recurring schedules.");
  const add = (usage: string, text: string) =>
    schedules.command(usage).description(text).addOption(storeOption());

  add('list', 'List the schedules, with their next and last runs.').action(actions.withClient(list));
  add('set <name> <schedule...>', "Override a schedule's default for this store.")
    .option('--time-zone <zone>', "in place of the store's")
    .addHelpText('after', `\nSchedules:\n  ${SCHEDULE_FORMS.replaceAll(', ', '\n  ')}`)
    .action(actions.withClient(set));
  add('reset <name>', "Go back to the plugin's default.").action(actions.withClient(undoing('reset')));
  add('pause <name>', 'Pause a schedule.')
    .option('--until <time>', 'such as 2030-01-31T09:00+01:00', parseInstant)
    .action(actions.withClient(pause));
  add('resume <name>', 'End a pause.').action(actions.withClient(undoing('resume')));
  add('run <name>', 'Run it once, now.').action(actions.withClient(run));
}
