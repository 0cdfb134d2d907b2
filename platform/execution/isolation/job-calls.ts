import { StoreJobsError } from '../../contract/errors.js';
import type { JobData } from '../../contract/plugin.js';
import { isPlainObject } from './link.js';

/** The members of `JobData` whose methods a guest may call. */
const STORE_SERVICES = new Set(['jobs', 'schedules', 'events', 'eventLog', 'checkpoint', 'step']);

/** What every object or function has is no method of a service. */
function callMethod(owner: unknown, ownerName: string, name: string, args: unknown[]): unknown {
  const method: unknown =
    name in Function.prototype ? ownMethod(owner, name) : Reflect.get(Object(owner), name);
  if (typeof method === 'function') return Reflect.apply(method, owner, args);
  throw new StoreJobsError('invalid_option', `${ownerName} has no method "${name}".`);
}

/** A service may have a method of its own with a name such as `call` or `apply`. */
function ownMethod(owner: unknown, name: string): unknown {
  const method: unknown = Reflect.get(Object(owner), name);
  const isGiven = name !== 'constructor' && !name.startsWith('__') && typeof owner === 'object';
  return isGiven && method !== Reflect.get(Object.prototype, name) ? method : undefined;
}

function callService(jobData: JobData, allowed: readonly string[], path: readonly string[], args: unknown[]) {
  const [name = '', method] = path;
  if (!allowed.includes(name) && !allowed.includes(`${name}.${method}`)) {
    const message = `This isolated plugin may not call services.${path.join('.')}. The host can add it to "isolated.services".`;
    throw new StoreJobsError('forbidden', message);
  }
  // A callback would be handed the service's own objects, such as a transaction.
  const values = args.flatMap((arg) => (isPlainObject(arg) ? Object.values(arg) : [arg]));
  if (values.some((value) => typeof value === 'function')) {
    const message = `An isolated plugin can pass only data to a service, and services.${path.join('.')} was given a function.`;
    throw new StoreJobsError('needs_host', message);
  }
  const service: unknown = Reflect.get(jobData.services, name);
  if (service === undefined) {
    throw new StoreJobsError(
      'invalid_config',
      `"isolated.services" names "${name}", which the host's services lack.`,
    );
  }
  if (method === undefined) return callMethod(jobData.services, 'services', name, args);
  return callMethod(service, `services.${name}`, method, args);
}

/**
 * Carries out a guest's call on the job's real `JobData`, which reaches only that job's store. `allowed` names the
 * host's services that the source may use.
 */
export function callJobData(
  jobData: JobData,
  allowed: readonly string[],
  path: readonly string[],
  args: unknown[],
) {
  const [member = '', ...rest] = path;
  if (member === 'services') return callService(jobData, allowed, rest, args);
  if (member === 'getTenant') return jobData.getTenant();
  if (member === 'renewSettings') return jobData.renewSettings(args[0] as () => never);
  const service: unknown = STORE_SERVICES.has(member) ? Reflect.get(jobData, member) : undefined;
  return callMethod(service, member, String(rest[0]), args);
}
