import { setTimeout as sleep } from 'node:timers/promises';

export const BUSY = '6d2f9b14-7a38-4c05-9e61-2b8c4f0a7d53';

const ask = (step) => step.waitForApproval('review', { question: 'Ship it?' });

/** Ways to have a wait open while doing `io` outside any step. None needs the wait's answer to reach "done". */
export const SHAPES = {
  'before its first step': async (step, io) => {
    void ask(step);
    await io();
    await step.run('done', () => {});
  },
  'in a branch': (step, io) => Promise.race([ask(step), io().then(() => step.run('done', () => {}))]),
  'in a race': (step, io) => Promise.race([step.waitForEvent('paid', { topic: 'paid' }), io()]),
  'beside a sleep': (step, io) => Promise.race([step.sleep('nap', 3_600_000), io()]),
  'after a race': async (step, io) => {
    await Promise.race([ask(step), step.run('quick', () => {})]);
    await io();
  },
};

/** A job that takes the shape which its data names, or else only waits. */
export function busyJob(io) {
  const execute = ({ step, data }) => (data.shape ? SHAPES[data.shape](step, io) : ask(step));
  return { jobTypeId: BUSY, name: 'Busy', description: '', execute };
}

/** For a real process, in which the I/O never ends. */
export const plugins = () => [busyJob(() => sleep(3_600_000))];
