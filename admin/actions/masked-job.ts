import type { ErrorCause, Job } from '../../platform/contract/job.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { findType } from '../../platform/plugins/job-types.js';
import { allSecrets, type StepSecrets } from '../../platform/queue/step-secrets.js';
import { maskData, maskResult } from '../../platform/support/mask-data.js';
import type { ActionContext } from './context.js';
import type { ShownWait } from './hidden-jobs.js';

type JobSecrets = ReturnType<typeof allSecrets>;

const secretsOfSteps = defineRoutine('secrets_of_steps', {
  tenantId: 'tenant',
  id: 'bigint',
  fields: 'text[]',
}).returning<StepSecrets>();

/** The secrets of a job's type, of its event and, if it may have steps, of what those have brought in. */
export async function secretsOf(
  { database, tenantId }: ActionContext,
  job: Job,
  mayHaveSteps: boolean,
  knownType?: { secretFields: readonly string[] },
): Promise<JobSecrets> {
  const type = knownType ?? (await database.call(findType, { id: job.jobTypeId }))!;
  const fields = [...type.secretFields, ...job.eventSecretFields];
  const ofSteps = mayHaveSteps
    ? await database.call(secretsOfSteps, { tenantId, id: Number(job.id), fields })
    : [];
  return allSecrets(job.data, fields, ofSteps);
}

const maskWanted = <Wanted>(wanted: Wanted, { fields, mask }: JobSecrets) =>
  maskResult(wanted, fields, mask) as Wanted;

/** Why a job waits, without its secrets. */
export function maskedWait(wait: ShownWait, secrets: JobSecrets): ShownWait {
  if (!('step' in wait)) return wait;
  const { mask } = secrets;
  return {
    ...wait,
    step: mask(wait.step),
    message: mask(wait.message),
    ...('question' in wait && { question: mask(wait.question) }),
    ...('wanted' in wait && { wanted: maskWanted(wait.wanted, secrets) }),
  };
}

/**
 * The job without its secrets, wherever it has repeated them. Its result is stored whole, and its
 * errors and log lines may have been stored before a field became secret.
 */
export function maskedJob(job: Job, secrets: JobSecrets): Job {
  const { fields: secretFields, mask } = secrets;
  if (secretFields.length === 0) return job;
  const maskError = ({ name, message, code }: ErrorCause) => ({
    name: mask(name),
    message: mask(message),
    code: mask(code),
  });
  return {
    ...job,
    data: maskData(job.data, secretFields),
    result: maskResult(job.result, secretFields, mask),
    error: mask(job.error),
    errors: job.errors.map((error) => ({
      ...error,
      ...maskError(error),
      stack: mask(error.stack),
      causes: error.causes.map(maskError),
    })),
    progress: job.progress && { ...job.progress, message: mask(job.progress.message) },
    logs: job.logs.map((line) => ({ ...line, message: mask(line.message) })),
    steps: job.steps.map((step) => ({
      ...step,
      name: mask(step.name),
      result: maskResult(step.result, secretFields, mask),
      error: mask(step.error),
      question: mask(step.question),
      wanted: maskWanted(step.wanted, secrets),
    })),
    files: job.files.map((file) => ({ ...file, fileName: mask(file.fileName) })),
    key: mask(job.key),
    orderKey: mask(job.orderKey),
  };
}
