import { Type } from 'typebox';
import type { JobSchedule } from '../../../platform/contract/job-schedule.js';
import { MASK } from '../../../platform/support/secrets.js';
import { LONGEST_LABEL } from '../../actions/own-schedules.js';
import { dictionary, input, pick, text } from '../json-schema.js';
import { defineOperation, type Operation } from '../operation.js';
import { JOB_TYPE_ID } from './job-types.js';
import { IF_REVISION, JOB_SCHEDULE, SCHEDULE } from './schedule-schemas.js';

const LABEL = Type.String({
  description: "A name for people. By default, the job's.",
  maxLength: LONGEST_LABEL,
});

const PROBLEMS = [
  'invalid_schedule',
  'invalid_time_zone',
  'schedule_not_allowed',
  'invalid_data',
  'data_too_large',
  'invalid_option',
] as const;

/** Adding, changing and removing a store's own schedules. */
export const ownScheduleOperations: Operation[] = [
  defineOperation({
    name: 'addSchedule',
    method: 'POST',
    path: '/schedules',
    summary: "Add a schedule of the store's own",
    description: 'Needs the right `run`.',
    body: input(
      { jobTypeId: JOB_TYPE_ID, schedule: JOB_SCHEDULE },
      { label: LABEL, data: dictionary('The data of each run. Every value is a string.') },
      'NewSchedule',
    ),
    status: 201,
    answer: SCHEDULE,
    problems: ['unknown_job_type', 'not_installed', 'too_many_schedules', ...PROBLEMS],
    location: ({ id }) => `/schedules/${id}`,
    handle: ({ change, input: { jobTypeId, schedule, ...details } }) =>
      change(async ({ schedules }) =>
        pick(SCHEDULE, await schedules.own.add(jobTypeId, { ...details, schedule: schedule as JobSchedule })),
      ),
  }),
  defineOperation({
    name: 'editSchedule',
    method: 'POST',
    path: '/schedules/{id}/edit',
    summary: "Change the name, times or data of a schedule of the store's own",
    description: 'Needs the right `run`. What is left out stays as it is.',
    body: input(
      {},
      {
        label: LABEL,
        schedule: JOB_SCHEDULE,
        data: dictionary(`Replaces all the data. A secret that is given as \`${MASK}\` stays as it is.`),
        ifRevision: IF_REVISION,
      },
    ),
    answer: SCHEDULE,
    problems: ['unknown_schedule', 'schedule_changed', ...PROBLEMS],
    handle: ({ change, id, input: { schedule, ...details } }) =>
      change(async ({ schedules }) =>
        pick(
          SCHEDULE,
          await schedules.own.change(id, { ...details, schedule: schedule as JobSchedule | undefined }),
        ),
      ),
  }),
  defineOperation({
    name: 'removeSchedule',
    method: 'POST',
    path: '/schedules/{id}/remove',
    summary: "Remove a schedule of the store's own",
    description: 'A run that it has already made goes ahead.',
    body: input({}, { ifRevision: IF_REVISION }),
    answer: Type.Object({ id: text('The id that it had.') }),
    problems: ['unknown_schedule', 'schedule_changed', 'schedule_not_allowed'],
    handle: ({ change, id, input: options }) =>
      change(async ({ schedules }) => ({ id: (await schedules.own.remove(id, options)).id })),
  }),
];
