import { Type } from 'typebox';
import type { EditDetails, ScheduleEdit } from '../../actions/schedules.js';
import { flag, givenTime, input, orNull, pick, text } from '../json-schema.js';
import { type Call, defineOperation, type Operation } from '../operation.js';
import { IF_REVISION as ifRevision, JOB_SCHEDULE, SCHEDULE } from './schedule-schemas.js';

function edit(
  name: ScheduleEdit,
  { problems = [], ...details }: Pick<Operation, 'summary'> & Partial<Operation>,
): Operation {
  return {
    name: `${name}Schedule`,
    method: 'POST',
    path: `/schedules/{id}/${name}`,
    body: input({}, { ifRevision }),
    answer: SCHEDULE,
    problems: ['unknown_schedule', 'schedule_changed', 'invalid_option', ...problems],
    ...details,
    handle: ({ change, id, input }: Call<EditDetails>) =>
      change(async ({ schedules }) => pick(SCHEDULE, await schedules.edit(name, id, input))),
  };
}

/** The operations under `/schedules`. */
export const scheduleOperations: Operation[] = [
  defineOperation({
    name: 'listSchedules',
    method: 'GET',
    path: '/schedules',
    summary: "List the store's schedules",
    answer: Type.Object({ schedules: Type.Array(SCHEDULE) }),
    handle: async ({ store }) => ({
      schedules: (await store.schedules.list()).map((info) => pick(SCHEDULE, info)),
    }),
  }),
  defineOperation({
    name: 'getSchedule',
    method: 'GET',
    path: '/schedules/{id}',
    summary: 'Read a schedule',
    answer: SCHEDULE,
    problems: ['unknown_schedule'],
    handle: async ({ store, id }) => pick(SCHEDULE, await store.schedules.get(id)),
  }),
  edit('set', {
    method: 'PUT',
    path: '/schedules/{id}',
    summary: "Override the plugin's default for this store",
    description:
      "Needs the rights `run` and `disable`. For a store's own schedule it needs only `run`, and sets its times.",
    body: input({ schedule: JOB_SCHEDULE }, { ifRevision }),
    problems: ['invalid_schedule', 'invalid_time_zone', 'schedule_not_allowed'],
  }),
  edit('reset', { summary: 'Go back to the default', description: 'Needs the rights `run` and `disable`.' }),
  edit('pause', {
    summary: 'Pause a schedule',
    description: 'Needs the right `disable`.',
    body: input({}, { until: givenTime('When it resumes by itself.'), ifRevision }),
    problems: ['schedule_not_allowed'],
  }),
  edit('resume', { summary: 'End a pause', description: 'Needs the right `disable`.' }),
  defineOperation({
    name: 'triggerSchedule',
    method: 'POST',
    path: '/schedules/{id}/trigger',
    summary: 'Run it now',
    description:
      'Needs the right `run`. If the last run is still going, that run stands for this one, and a retry that it waits for starts now. It is refused while the store is suspended or the plugin disabled.',
    body: input({}),
    answer: Type.Object({
      jobId: orNull(text('Null for a job that runs in process on the web nodes.')),
      started: flag('False if a run was already queued or running.'),
    }),
    problems: ['unknown_schedule', 'schedule_not_allowed'],
    handle: ({ change, id }) =>
      change(async ({ schedules }) => {
        const { jobId, started } = await schedules.runNow(id);
        return { jobId: jobId ?? null, started };
      }),
  }),
];
