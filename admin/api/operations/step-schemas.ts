import { Type } from 'typebox';
import { STEP_KINDS, STEP_STATES, type WantedEvent } from '../../../platform/contract/steps.js';
import { anyJson, integer, oneOf, orNull, text, time } from '../json-schema.js';

/** How a job's code names a step. */
export const STEP_NAME = Type.String({ description: "The step's name.", examples: ['review'] });

/** Whether a job's steps are being undone. */
export const UNDOING = orNull(
  oneOf(
    ['failed', 'cancelled'],
    'Set while its steps are being undone, to the state in which it will then end.',
  ),
);

const WANTED = Type.Unsafe<WantedEvent>({ type: 'object', description: 'A subscription, with its `match`.' });

/** One of a job's steps. */
export const STEP = Type.Object(
  {
    name: STEP_NAME,
    kind: oneOf(STEP_KINDS),
    state: oneOf(STEP_STATES),
    attempts: integer('How many attempts have started. A wait has one.'),
    result: anyJson('What the job was given, with secrets masked.'),
    error: orNull(text('The latest error of the step or its undo, unless that has since succeeded.')),
    startedAt: time(),
    endedAt: orNull(time()),
    until: orNull(time('When a sleep ends, a wait times out or the next attempt is due.')),
    undoEndedAt: orNull(time('When its undo succeeded, or failed for good.')),
    question: orNull(text('What an approval asks.')),
    wanted: orNull(Type.Array(WANTED, { description: 'What a wait for an event accepts.' })),
    jobId: orNull(text('The job that it invoked.')),
  },
  { title: 'Step' },
);
