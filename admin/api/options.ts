import { badOption, checkInteger, checkOptionNames } from '../../platform/support/checks.js';

/** Where the API is, unless told otherwise. */
export const DEFAULT_API_PATH = '/api/v1';

const MEGABYTE = 1024 * 1024;
const CODE = 'invalid_config';

/** How many requests one store may make to one process in each window of time. */
export interface RateLimit {
  requests: number;
  seconds: number;
}

/** What `createApi` takes. */
export interface ApiOptions {
  /** `/api/v1` by default. Under `koa-mount`, it is relative to the mount. */
  path?: string;
  /** The largest request body, once decompressed. 1 MB by default. */
  maxBodyBytes?: number;
  /** The most jobs in one request. 1,000 by default. */
  maxBatchSize?: number;
  /** 1,000 requests a second by default. False leaves it to a gateway. */
  rateLimit?: RateLimit | false;
}

/** The options, checked and with their defaults. The path has no slash at its end. */
export type ApiSettings = Required<ApiOptions>;

function checkPath(path: unknown): string {
  if (typeof path === 'string' && /^(\/[\w.~-]+)*\/?$/.test(path)) return path.replace(/\/$/, '');
  throw badOption('path', `a path such as "${DEFAULT_API_PATH}"`, path, CODE);
}

function checkRateLimit(limit: RateLimit): RateLimit {
  checkOptionNames(limit, ['requests', 'seconds'], CODE);
  return {
    requests: checkInteger('rateLimit.requests', limit.requests, 1, 1e9, CODE),
    seconds: checkInteger('rateLimit.seconds', limit.seconds, 1, 24 * 3600, CODE),
  };
}

/** Throws `invalid_config` for anything that is not as documented. */
export function checkApiOptions(options: ApiOptions): ApiSettings {
  checkOptionNames(options, ['path', 'maxBodyBytes', 'maxBatchSize', 'rateLimit'], CODE);
  const {
    path = DEFAULT_API_PATH,
    maxBodyBytes = MEGABYTE,
    maxBatchSize = 1000,
    rateLimit = { requests: 1000, seconds: 1 },
  } = options;
  return {
    path: checkPath(path),
    maxBodyBytes: checkInteger('maxBodyBytes', maxBodyBytes, 1, 64 * MEGABYTE, CODE),
    maxBatchSize: checkInteger('maxBatchSize', maxBatchSize, 1, 100_000, CODE),
    rateLimit: rateLimit === false ? false : checkRateLimit(rateLimit),
  };
}
