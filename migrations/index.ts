import type { Knex } from 'knex';
import * as jobs from './0001-jobs.js';
import * as schedules from './0002-schedules.js';
import * as workflows from './0003-workflows.js';
import * as events from './0004-events.js';
import * as admin from './0005-admin.js';
import * as api from './0006-api.js';
import * as operations from './0007-operations.js';
import * as releases from './0008-releases.js';
import * as engine from './0009-engine.js';
import * as monitoring from './0010-monitoring.js';
import * as steps from './0011-steps.js';
import * as rights from './0012-rights.js';
import * as integrations from './0013-integrations.js';
import * as storeData from './0014-store-data.js';

/** A change to the tables. */
export interface Migration extends Knex.Migration {
  /**
   * The version that brings it, if releases without it cannot work on the result. It is then refused while any of
   * them is running. A migration that only adds has none.
   */
  readonly oldestRelease?: string;
}

/** Every migration, by name, in the order that they run. */
export const migrations: Readonly<Record<string, Migration>> = {
  '0001-jobs': jobs,
  '0002-schedules': schedules,
  '0003-workflows': workflows,
  '0004-events': events,
  '0005-admin': admin,
  '0006-api': api,
  '0007-operations': operations,
  '0008-releases': releases,
  '0009-engine': engine,
  '0010-monitoring': monitoring,
  '0011-steps': steps,
  '0012-rights': rights,
  '0013-integrations': integrations,
  '0014-store-data': storeData,
};
