import type { AttemptError, ErrorCause } from '../contract/job.js';

/** An error as it is kept. */
export interface StoredError {
  name: string;
  message: string;
  code?: string | undefined;
  stack?: string | undefined;
  causes?: readonly ErrorCause[];
  /** The step whose failure it is, or has as a cause. */
  step?: string;
}

/** A stored error with every field that callers are promised. JSON leaves out those that it lacked. */
export function errorAsRead(error: StoredError): Omit<AttemptError, 'attempt' | 'at'> {
  const summary = ({ name, message, code }: StoredError) => ({ name, message, code });
  return { ...summary(error), stack: error.stack, causes: (error.causes ?? []).map(summary) };
}
