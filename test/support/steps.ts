import { until } from './until.js';

/** A job's steps as an object of their states. */
export function statesOf({ steps }) {
  return Object.fromEntries(steps.map(({ name, state }) => [name, state]));
}

/** Waits until a job is parked in a step, and returns why it waits. */
export function parkedIn(jobs, id, step) {
  const found = async () => {
    const why = await jobs.whyWaiting(id);
    return why?.step === step && why;
  };
  return until(found, { what: `job ${id} to wait in the step ${step}` });
}
