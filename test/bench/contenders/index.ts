/**
 * Every contender offers the same few calls:
 *   add(store, data), addMany(store, items)   resolve when the jobs are committed
 *   work(concurrency)                         starts running jobs with the handler that it was opened with
 *   recorded()                                resolves when the outcomes of the jobs that have run are committed
 *   close()
 */
const OPENERS = {
  storejobs: async (...args) => (await import('./storejobs.js')).open(...args),
  'graphile-tuned': async (...args) => (await import('./graphile.js')).openTuned(...args),
  'graphile-default': async (...args) => (await import('./graphile.js')).open(...args),
  'pg-boss': async (...args) => (await import('./pg-boss.js')).open(...args),
  'bullmq-postgres': async (...args) => (await import('./bullmq.js')).openOnPostgres(...args),
  'bullmq-redis': async (...args) => (await import('./bullmq.js')).openOnRedis(...args),
};

export const CONTENDERS = Object.keys(OPENERS);

export function openContender(name, url, handler = (_data) => {}) {
  return OPENERS[name](url, handler);
}
