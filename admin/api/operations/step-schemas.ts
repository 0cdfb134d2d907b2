import { Type } from 'typebox';
import { STEP_KINDS, STEP_STATES, type WantedEvent } from '../../../platform/contract/steps.js';
import { orNull, time } from '../json-schema.js';

/** How a job's code names a step. */
export const STEP_NAME = Type.String({ description: "The step's name.", examples: ['review'] });

/** Whether a job's steps are being undone. */
export const UNDOING = orNull(
  Type.Enum(['failed', 'cancelled'], {
    type: 'string',
    description: 'Set while its steps are being undone, to the state in which it will then end.',
  }),
);

const WANTED = Type.Unsafe<WantedEvent>({ type: 'object', description: 'A subscription, with its `match`.' });

/** One of a job's steps. */
export const STEP = Type.Object(
  {
    name: STEP_NAME,
    kind: Type.Enum(STEP_KINDS, { type: 'string' }),
    state: Type.Enum(STEP_STATES, { type: 'string' }),
    attempts: Type.Integer({ description: 'How many attempts have started. A wait has one.' }),
    result: Type.Unknown({
      type: ['object', 'array', 'string', 'number', 'boolean', 'null'],
      description: 'What the job was given, with secrets masked.',
    }),
    error: orNull(
      Type.String({
        description: 'The latest error of the step or its undo, unless that has since succeeded.',
      }),
    ),
    startedAt: time(),
    endedAt: orNull(time()),
    until: orNull(time('When a sleep ends, a wait times out or the next attempt is due.')),
    undoEndedAt: orNull(time('When its undo succeeded, or failed for good.')),
    question: orNull(Type.String({ description: 'What an approval asks.' })),
    wanted: orNull(Type.Array(WANTED, { description: 'What a wait for an event accepts.' })),
    jobId: orNull(Type.String({ description: 'The job that it invoked.' })),
  },
  { title: 'Step' },
);
