import type { Dictionary } from '../../../contract/dictionary.js';
import { finalError } from '../../../contract/errors.js';
import type { HostServices, JobData } from '../../../contract/plugin.js';
import { jobTypeIdOf } from '../../../plugins/find-plugins.js';
import { isPlainObject, mapArguments } from '../link.js';
import { guestFiles, readFromNode, scheduleWithFiles } from './guest-files.js';
import type { GuestRun } from './guest-run.js';
import { relayedArguments } from './guest-steps.js';

type Method = (...args: unknown[]) => Promise<unknown>;

/** What `await` and `JSON.stringify` look for on any object. */
const NO_METHODS = new Set(['then', 'toJSON']);

function needsTransaction(what: string, wayOut: string): Promise<never> {
  const message = `An isolated plugin has no connection to the host's database, so it cannot use ${what}. ${wayOut}`;
  return Promise.reject(finalError('needs_host', message));
}

function handled(call: Promise<unknown>): Promise<unknown> {
  call.catch(() => {});
  return call;
}

/** A job's class or object cannot cross to the node, which needs only its type ID. */
function asTypeId(value: unknown): unknown {
  const isJob =
    typeof value === 'function'
      ? 'execute' in Object(value.prototype) || /^class\b/.test(Function.prototype.toString.call(value))
      : typeof (value as { execute?: unknown } | null | undefined)?.execute === 'function';
  return isJob ? (jobTypeIdOf(value) ?? value) : value;
}

/** A method that takes what the platform's own do. */
function platformMethod(method: Method): Method {
  return (...args) => {
    // A job's data may have a field of that name too, but it is text.
    if (args.some((arg) => isPlainObject(arg) && Object(arg['transaction']) === arg['transaction'])) {
      return needsTransaction('"transaction"', 'Leave the option out.');
    }
    return method(...mapArguments(args, asTypeId));
  };
}

/** Gives `base` a method of every name. The node refuses those that do not exist. */
function withMethods<Service>(base: object, methodNamed: (name: string) => unknown): Service {
  const get = (_base: object, name: string | symbol): unknown =>
    typeof name === 'symbol' || NO_METHODS.has(name) || name in Object.prototype
      ? Reflect.get(base, name)
      : methodNamed(name);
  return new Proxy(base, { get }) as Service;
}

/** What `execute` gets in a guest. Each call goes to the real `JobData`, on the node. */
export class GuestJobData implements JobData {
  readonly data: Dictionary;
  readonly #run: GuestRun;
  #renewed: JobData['settings'] | undefined;

  constructor(run: GuestRun) {
    this.data = run.order.data;
    this.#run = run;
  }

  get jobId() {
    return this.#run.order.jobId;
  }

  get tenantId() {
    return this.#run.order.tenantId;
  }

  get getTenant() {
    return this.#method('getTenant') as JobData['getTenant'];
  }

  get attempt() {
    return this.#run.order.attempt;
  }

  get scheduledAt() {
    return new Date(this.#run.order.runAt);
  }

  get signal() {
    return this.#run.signal;
  }

  get jobs(): JobData['jobs'] {
    const batch: Method = (fill, ...rest) =>
      platformMethod(this.#method('jobs', 'batch'))(
        typeof fill === 'function' ? (builder: object) => fillBatch(builder, fill as Method) : fill,
        ...rest,
      );
    const schedule: Method = (...args) => {
      const [job, data, options] = args;
      if (!isPlainObject(options) || options['files'] === undefined)
        return platformMethod(this.#method('jobs', 'schedule'))(...args);
      return scheduleWithFiles(platformMethod(this.#method('files', 'schedule')), job, data, options);
    };
    const readFile = (jobId: unknown, name: unknown) => readFromNode(this.#run, { jobId, name });
    const own: Record<string, Method | typeof readFile> = { batch, schedule, readFile };
    return withMethods({}, (name) => own[name] ?? platformMethod(this.#method('jobs', name)));
  }

  get files() {
    return guestFiles(this.#run);
  }

  get schedules(): JobData['schedules'] {
    return this.#platformService('schedules');
  }

  get events(): JobData['events'] {
    return this.#platformService('events');
  }

  get eventLog(): JobData['eventLog'] {
    return this.#platformService('eventLog');
  }

  get step(): JobData['step'] {
    return withMethods({}, (name) => {
      const send = this.#method('step', name);
      const method = platformMethod((...args) => send(...relayedArguments(this.#run, name, args)));
      // A job may await a step long after it has failed, and that is no forgotten promise.
      return (...args: unknown[]) => handled(method(...args));
    });
  }

  get checkpoint(): JobData['checkpoint'] {
    const save = (value: unknown, options?: unknown) =>
      platformMethod((...rest) => this.#run.call(['checkpoint', 'save'], [asJson(value), ...rest]))(options);
    return {
      load: this.#method('checkpoint', 'load'),
      save: async (...args) => save(...args),
    } as JobData['checkpoint'];
  }

  get services(): HostServices {
    const names = this.#run.source.services.map((name) => name.split('.')[0]!);
    const service = (name: string) =>
      withMethods(this.#method('services', name), (method) => this.#method('services', name, method));
    return Object.fromEntries(names.map((name) => [name, service(name)])) as unknown as HostServices;
  }

  get event() {
    return this.#run.order.event;
  }

  get parent() {
    const { parent } = this.#run.order;
    return parent && { ...parent, result: parent.result, error: parent.error };
  }

  get context() {
    return { ...this.#run.order.context };
  }

  get settings() {
    return this.#renewed ?? this.#run.order.settings ?? {};
  }

  get renewSettings(): JobData['renewSettings'] {
    return async (renew) =>
      (this.#renewed = (await this.#run.call(['renewSettings'], [renew])) as JobData['settings']);
  }

  get progress(): JobData['progress'] {
    return (done, total = 100, message?) => this.#run.progress(done, total, message);
  }

  get log(): JobData['log'] {
    return (message) => this.#run.log(message);
  }

  get complete(): JobData['complete'] {
    return () => needsTransaction('"complete"', 'Return the result from "execute".');
  }

  #method(...path: string[]): Method {
    return (...args) => this.#run.call(path, args);
  }

  #platformService<Service>(name: string): Service {
    return withMethods({}, (method) => platformMethod(this.#method(name, method)));
  }
}

/** A copy would lose what `toJSON` methods make of the value. */
function asJson(value: unknown): unknown {
  const json = JSON.stringify(value) as string | undefined;
  return json === undefined ? undefined : JSON.parse(json);
}

/** As on the node, `fill` need not await its calls, and the batch fails if any of them does. */
async function fillBatch(remote: object, fill: Method): Promise<void> {
  const calls: Promise<unknown>[] = [];
  const watched = (method: Method): Method => {
    return (...args) => {
      const call = handled(platformMethod(method)(...args));
      calls.push(call);
      return call;
    };
  };
  await fill(
    Object.fromEntries(Object.entries(remote).map(([name, method]) => [name, watched(method as Method)])),
  );
  for (const call of calls) await call;
}
