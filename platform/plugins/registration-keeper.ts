import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import { registerTypes, renewRegistrations } from './job-types.js';
import type { LoadedType } from './registry.js';

const RENEW_EVERY_MS = 15_000;

/**
 * The loop that renews this node's plugin registrations. A stored version may be that of a process that has gone away,
 * as after a deploy or a rollback. So once no node has renewed it for a while, this node stores its own.
 */
export function createRegistrationKeeper(
  database: Session,
  types: readonly LoadedType[],
  logger: Logger,
): Loop {
  const descriptions = types.map(({ plugin: _plugin, ...description }) => description);
  return new Loop('Renewing plugin registrations', logger, async () => {
    const lapsed = await renewRegistrations(database, descriptions);
    for (const description of descriptions.filter((type) => lapsed.includes(type.no))) {
      await registerTypes(database, [description]);
      logger.info(
        { jobType: description.name },
        "No node has the plugin's stored default, so this node's now applies",
      );
    }
    return RENEW_EVERY_MS;
  });
}
