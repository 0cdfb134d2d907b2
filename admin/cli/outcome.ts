import { isStoreJobsError, messageOf, StoreJobsError } from '../../platform/contract/errors.js';
import { writeJson, writeLines } from './terminal.js';

/** The exit codes, apart from 0. */
export const EXIT = { refused: 1, badNews: 2, unavailable: 3, interrupted: 130 } as const;

/** What a command has to say: `json` for programs, and `lines` for people. */
export interface Outcome {
  /** A command may give a function, which is called only if JSON is asked for. */
  json: unknown;
  lines: readonly string[];
  exitCode?: number;
}

/** The error for something that the user typed. */
export function mistake(message: string): StoreJobsError {
  return new StoreJobsError('invalid_option', message);
}

/** Writes an outcome to standard output. */
export function report({ json, lines, exitCode }: Outcome, asJson: boolean): void {
  if (asJson) writeJson(process.stdout, json);
  else writeLines(process.stdout, lines);
  process.exitCode = exitCode;
}

/** Writes an error to standard error. One that is neither ours, the system's nor PostgreSQL's keeps its stack. */
export function reportError(error: unknown, asJson: boolean): void {
  const {
    code = 'unexpected',
    syscall,
    severity,
    stack,
  } = Object(error) as Record<string, string | undefined>;
  const message = messageOf(error);
  const isExpected = isStoreJobsError(error) || syscall !== undefined || severity !== undefined;
  if (asJson) writeJson(process.stderr, { error: { code, message } });
  else writeLines(process.stderr, (isExpected ? message : (stack ?? message)).split('\n'));
  process.exitCode = code === 'database_unavailable' ? EXIT.unavailable : EXIT.refused;
}
