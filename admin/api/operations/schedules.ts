import { show } from '../../../platform/calendar/typed-text.js';
import type { JobSchedule } from '../../../platform/contract/job-schedule.js';
import type {
  IfUnchanged,
  ScheduleInfo,
  ScheduleService,
} from '../../../platform/contract/schedule-service.js';
import { scheduleChange, type ScheduleEdit } from '../../actions/schedule-change.js';
import { givenTime, input, integer, list, orNull, output, text } from '../json-schema.js';
import type { Call, Operation } from '../operation.js';
import { Problem } from '../problem.js';
import { JOB_SCHEDULE, SCHEDULE, shownSchedule } from './schedule-schemas.js';

const ifRevision = integer('Refuse the change if the schedule is no longer at this `revision`.', {
  minimum: 0,
});

type EditInput = IfUnchanged & { schedule: JobSchedule; until?: string };

async function scheduleOf(schedules: ScheduleService, id: string): Promise<ScheduleInfo> {
  const info = await schedules.get(id);
  if (info !== undefined) return info;
  throw new Problem(
    'unknown_schedule',
    `This store has no schedule "${show(id)}". GET /schedules lists them.`,
  );
}

function edit(
  name: ScheduleEdit,
  { problems = [], ...details }: Pick<Operation, 'summary'> & Partial<Operation>,
  make: (schedules: ScheduleService, id: string, input: EditInput) => Promise<ScheduleInfo>,
): Operation {
  return {
    name: `${name}Schedule`,
    method: 'POST',
    path: `/schedules/{id}/${name}`,
    body: input({}, { ifRevision }),
    status: 200,
    answer: SCHEDULE,
    problems: ['unknown_schedule', 'schedule_changed', 'invalid_option', ...problems],
    ...details,
    handle: (call: Call<EditInput>) =>
      call.changes.make(call, async ({ schedules, record }) => {
        const old = await scheduleOf(schedules, call.id);
        const edited = await make(schedules, old.id, call.input);
        if (edited.revision !== old.revision) await record(scheduleChange(name, old, edited));
        return shownSchedule(edited);
      }),
  };
}

/** The operations under `/schedules`. */
export const scheduleOperations: Operation[] = [
  {
    name: 'listSchedules',
    method: 'GET',
    path: '/schedules',
    summary: "List the store's schedules",
    status: 200,
    answer: output({ schedules: list(SCHEDULE) }),
    problems: [],
    handle: async ({ services }) => ({ schedules: (await services.schedules.list()).map(shownSchedule) }),
  },
  {
    name: 'getSchedule',
    method: 'GET',
    path: '/schedules/{id}',
    summary: 'Read a schedule',
    status: 200,
    answer: SCHEDULE,
    problems: ['unknown_schedule'],
    handle: async ({ services, id }) => shownSchedule(await scheduleOf(services.schedules, id)),
  },
  edit(
    'set',
    {
      method: 'PUT',
      path: '/schedules/{id}',
      summary: "Override the plugin's default for this store",
      body: input({ schedule: JOB_SCHEDULE }, { ifRevision }),
      problems: ['invalid_schedule', 'invalid_time_zone', 'schedule_not_allowed'],
    },
    (schedules, id, { schedule, ...options }) => schedules.set(id, schedule, options),
  ),
  edit('reset', { summary: 'Go back to the default' }, (schedules, id, options) =>
    schedules.reset(id, options),
  ),
  edit(
    'pause',
    {
      summary: 'Pause a schedule',
      body: input({}, { until: givenTime('When it resumes by itself.'), ifRevision }),
      problems: ['schedule_not_allowed'],
    },
    (schedules, id, options) => schedules.pause(id, options),
  ),
  edit('resume', { summary: 'End a pause' }, (schedules, id, options) => schedules.resume(id, options)),
  {
    name: 'triggerSchedule',
    method: 'POST',
    path: '/schedules/{id}/trigger',
    summary: 'Run it now',
    description: 'If the last run is still going, that run stands for this one.',
    body: input({}),
    status: 200,
    answer: output({ jobId: orNull(text('Null for a job that runs in process on the web nodes.')) }),
    problems: ['unknown_schedule', 'schedule_not_allowed'],
    handle: (call) =>
      call.changes.make(call, async ({ schedules, record }) => {
        const { id, name, triggers } = await scheduleOf(schedules, call.id);
        const jobId = (await schedules.trigger(id)) ?? null;
        const hasStarted = (await scheduleOf(schedules, id)).triggers !== triggers;
        if (hasStarted) await record({ action: 'schedule.trigger', subject: name });
        return { jobId };
      }),
  },
];
