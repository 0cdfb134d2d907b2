import type { JobService } from '../contract/job-service.js';
import { sessionFor } from '../database/caller-transaction.js';
import { defineRoutine } from '../database/define-routine.js';
import { listByOptions } from '../queue/list-options.js';
import { createQueueService, type JobServiceParts } from '../queue/queue-service.js';
import { checkKey } from '../queue/schedule-options.js';
import { checkOptionNames } from '../support/checks.js';
import { parseId } from '../support/text.js';
import { createBatchService } from './batch-service.js';
import { skipJob } from './held-lines.js';
import type { Replies } from './replies.js';
import { createRequest, type Requester } from './requests.js';
import { decide } from './steps/decide.js';

const keyHolder = defineRoutine('key_holder', {
  tenantId: 'text',
  type: 'int',
  key: 'text',
  lock: 'boolean',
}).returning<number | null>();

/** One store's `jobs`. A running job passes itself as the requester. */
export function createJobService(
  parts: JobServiceParts & { replies: Replies },
  tenantId: string,
  requester?: Requester,
): JobService {
  const queue = createQueueService(parts, tenantId);
  return {
    ...queue,
    ...createBatchService(parts, tenantId),
    request: createRequest(parts, tenantId, requester) as JobService['request'],
    list: (options = {}) => listByOptions(parts, tenantId, options),

    async decide(text, name, decision) {
      const id = parseId(text);
      return id !== undefined && decide(parts.database, tenantId, id, name, decision);
    },

    async skip(text) {
      const id = parseId(text);
      return id !== undefined && skipJob(parts.database, tenantId, id);
    },

    async cancelByKey(job, key, options = {}) {
      checkOptionNames(options, ['transaction']);
      const session = sessionFor(parts.database, options.transaction);
      const type = await parts.registry.resolve(job, session);
      const lock = options.transaction !== undefined;
      const id = await session.call(keyHolder, { tenantId, type: type.no, key: checkKey('key', key), lock });
      return id !== null && queue.cancel(String(id), options);
    },
  };
}
