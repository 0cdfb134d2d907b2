import type { BatchBuilder } from '../contract/batch.js';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { IEventLog } from '../contract/event-log.js';
import type { EventService } from '../contract/events.js';
import type { InTransaction, ScheduleOptions } from '../contract/job-options.js';
import type { JobService } from '../contract/job-service.js';
import type { ScheduleService } from '../contract/schedule-service.js';
import { EventChecker } from '../events/publisher.js';
import { checkLine } from '../monitoring/event-log.js';
import type { JobType } from '../plugins/registry.js';
import type { DataChecker } from '../queue/data-checker.js';
import { byteStream } from '../queue/files/byte-stream.js';
import { checkFile, checkGivenFiles, chunksOf, owningSources, sourcesIn } from '../queue/files/sources.js';
import { atDataVersion, checkList, checkQueued } from '../queue/job-maker.js';
import { decodeData } from '../queue/large-data.js';
import {
  checkKey,
  checkScheduleOptions,
  MANY_OPTIONS,
  MEMBER_OPTIONS,
  SINGLE_OPTIONS,
} from '../queue/schedule-options.js';
import { checkNamedSchedule } from '../schedules/schedule-service.js';
import { checkOptionNames } from '../support/checks.js';
import { checkBatch } from '../workflows/batch-service.js';
import { byName, readGivenFiles } from './memory-files.js';
import { recordCall, type RunRecord, type ScheduledJob } from './run-record.js';

/** Stand-ins for the calls whose answers lie in a database, such as `jobs.get` and `jobs.request`. */
export interface Stubs {
  jobs?: Partial<Record<keyof JobService, Stub>>;
  schedules?: Partial<Record<keyof ScheduleService, Stub>>;
  events?: Partial<Record<keyof EventService, Stub>>;
  eventLog?: Partial<Record<keyof IEventLog, Stub>>;
}

type Stub = (...args: never[]) => unknown;

/** A store's services that check each call as the real ones do, and then only write it down. */
export class RecordingServices {
  /** The first call that had no stub. The job may have caught the error, but the test must still hear of it. */
  unanswered: StoreJobsError | undefined;
  private lastId = 1000;

  constructor(
    private readonly record: RunRecord,
    readonly typeOf: (ref: unknown) => JobType,
    private readonly dataChecker: DataChecker,
    private readonly stubs: Stubs,
    private readonly maxFileBytes: number,
  ) {}

  jobs(): JobService {
    const { record } = this;
    const store = (jobs: ScheduledJob[], options: InTransaction) => {
      for (const job of jobs) recordCall(record.scheduled, job, options);
      return jobs.map(({ id }) => id);
    };
    return this.withStubs<JobService>('jobs', {
      schedule: (job: unknown, data: unknown = {}, options: ScheduleOptions = {}) =>
        owningSources(sourcesIn(options?.files), async () => {
          const made = this.make(job, [data], options, SINGLE_OPTIONS)[0]!;
          if (options.files === undefined) return store([made], options)[0]!;
          const files = await readGivenFiles(this.typeOf(job), options.files, this.maxFileBytes);
          return store([{ ...made, files: byName(files) }], options)[0]!;
        }),
      readFile: (id, name) => byteStream(this.stubbedFile(id, name)),
      scheduleMany: async (job, items, options = {}) =>
        store(this.make(job, checkList(items), options, MANY_OPTIONS), options),

      batch: async (fill, options = {}) => {
        checkBatch(fill, options);
        const { transaction, ...rest } = options;
        const id = this.newId();
        const members = await this.membersFrom(fill);
        recordCall(record.batches, { id, options: rest }, { transaction });
        const inBatch = members.map((member) => ({ ...member, batchId: id }));
        store(inBatch, { transaction });
        return id;
      },

      cancel: async (id, options = {}) => {
        checkOptionNames(options, ['transaction']);
        recordCall(record.cancelled, { id }, options);
        return true;
      },
      cancelByKey: async (job, key, options = {}) => {
        checkOptionNames(options, ['transaction']);
        recordCall(record.cancelled, { jobTypeId: this.typeOf(job).id, key: checkKey('key', key) }, options);
        return true;
      },
    });
  }

  schedules(): ScheduleService {
    return this.withStubs<ScheduleService>('schedules', {
      addOrUpdate: async (id: string, job: unknown, schedule: unknown, data: unknown = {}) => {
        const type = checkQueued(this.typeOf(job));
        const checked = checkNamedSchedule(id, type, schedule);
        recordCall(this.record.schedules, {
          id,
          jobTypeId: type.id,
          schedule: checked,
          data: this.copy(type, data),
        });
      },
    });
  }

  events(tenantId: string): EventService {
    const checker = new EventChecker(this.dataChecker);
    return this.withStubs<EventService>('events', {
      publish: async (key, data: unknown = {}, options = {}) => {
        const { exchange, routingKey, headers, json } = checker.check(tenantId, key, data, options);
        const event = { exchange, routingKey, headers, data: decodeData(json.data) };
        recordCall(this.record.published, event, options);
        return [];
      },
    });
  }

  eventLog(): IEventLog {
    return this.withStubs<IEventLog>('eventLog', {
      write: async (text, options) => recordCall(this.record.eventLog, checkLine(text, options)),
    });
  }

  private make(job: unknown, items: readonly unknown[], given: ScheduleOptions, allowed: string[]) {
    checkOptionNames(given, allowed);
    checkScheduleOptions(given);
    const { transaction: _, files, ...options } = given;
    const type = atDataVersion(checkQueued(this.typeOf(job)), given.dataVersion);
    checkGivenFiles(type, files);
    return Array.from(items, (item, index): ScheduledJob => {
      const data = this.copy(type, item, items.length > 1 ? index : undefined);
      return { id: this.newId(), jobTypeId: type.id, name: type.name, data, options, batchId: undefined };
    });
  }

  /** Runs a batch's `fill` and collects its members. Rejects if any call has failed, even one that `fill` caught. */
  private async membersFrom(fill: (batch: BatchBuilder) => unknown): Promise<ScheduledJob[]> {
    const calls: Promise<ScheduledJob[]>[] = [];
    const add = (job: unknown, items: unknown, options: ScheduleOptions = {}) => {
      const call = (async () => this.make(job, checkList(items), options, MEMBER_OPTIONS))();
      calls.push(call);
      return call;
    };
    const quietly = <Result>(result: Promise<Result>) => {
      result.catch(() => {});
      return result;
    };
    await fill({
      schedule: (job: unknown, data: unknown = {}, options?: ScheduleOptions) =>
        quietly(add(job, [data], options).then(([member]) => member!.id)),
      scheduleMany: (job, items, options) =>
        quietly(add(job, items, options).then((members) => members.map(({ id }) => id))),
    });
    return (await Promise.all(calls)).flat();
  }

  /** The stub may give any source, such as a string. */
  private async *stubbedFile(id: string, name: string): AsyncGenerator<Buffer> {
    const stub = this.stubs.jobs?.readFile;
    if (stub === undefined) throw this.lacks('jobs', 'readFile');
    const source: unknown = await Reflect.apply(stub, undefined, [id, name]);
    for await (const chunk of chunksOf(checkFile(name, source))) yield Buffer.from(chunk);
  }

  private copy(type: JobType, data: unknown, index?: number): Dictionary {
    return JSON.parse(this.dataChecker.toJson(type, data, index)) as Dictionary;
  }

  private newId(): string {
    return String((this.lastId += 1));
  }

  private withStubs<Service extends object>(service: keyof Stubs, recorded: Partial<Service>): Service {
    const stubs: Partial<Record<string, Stub>> = this.stubs[service] ?? {};
    return new Proxy(recorded as Service, {
      get: (target, method) => {
        // Promises and serializers look for these members, and must not find a method.
        if (typeof method === 'symbol' || method === 'then' || method === 'toJSON') return undefined;
        const stub = stubs[method];
        if (stub && method !== 'readFile') return async (...args: never[]) => stub(...args);
        return Reflect.get(target, method) ?? (() => Promise.reject(this.lacks(service, method)));
      },
    });
  }

  private lacks(service: string, method: string): StoreJobsError {
    const error = new StoreJobsError(
      'needs_database',
      `The job called ${service}.${method}, and runJob has no database to answer from. ` +
        `Pass { stubs: { ${service}: { ${method}() { … } } } }, or use a test platform.`,
    );
    this.unanswered ??= error;
    return error;
  }
}
