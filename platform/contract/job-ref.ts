import type { Dictionary, StringValues } from './dictionary.js';

/** The part of an `IJob` that gives the types of its data and its result. */
export interface TypedJob<Data, Result> {
  readonly jobTypeId: string;
  execute(jobData: { readonly data: Data }): Result | Promise<Result>;
}

/** Names a job type: by its class, its object or its type ID. */
export type JobRef<Data extends StringValues<Data> = Dictionary, Result = unknown> =
  TypedJob<Data, Result> | (new () => TypedJob<Data, Result>) | string;

/** Names a job type, whatever its data. */
export type AnyJobRef = { readonly jobTypeId: string } | (new () => { readonly jobTypeId: string }) | string;

/** The last arguments of a call that schedules. The data may be left out only if the job requires none. */
export type DataAndOptions<Data, Options> = {} extends Data
  ? [data?: NoInfer<Data>, options?: Options]
  : [data: NoInfer<Data>, options?: Options];
