import type { Knex } from 'knex';
import * as jobs from './0001-jobs.js';
import * as schedules from './0002-schedules.js';
import * as workflows from './0003-workflows.js';
import * as events from './0004-events.js';
import * as admin from './0005-admin.js';
import * as api from './0006-api.js';
import * as operations from './0007-operations.js';
import * as releases from './0008-releases.js';
import * as zoneRules from './0009-zone-rules.js';
import * as fasterWorkflows from './0010-workflows.js';
import * as largeData from './0011-large-data.js';
import * as lookups from './0012-lookups.js';
import * as health from './0013-health.js';
import * as forms from './0014-forms.js';
import * as steps from './0015-steps.js';
import * as rights from './0016-rights.js';
import * as dataVersions from './0017-data-versions.js';
import * as integrations from './0018-integrations.js';
import * as holds from './0019-holds.js';
import * as files from './0020-files.js';
import * as ownSchedules from './0021-own-schedules.js';
import * as erasures from './0022-erasures.js';
import * as moves from './0023-moves.js';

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
  '0009-zone-rules': zoneRules,
  '0010-workflows': fasterWorkflows,
  '0011-large-data': largeData,
  '0012-lookups': lookups,
  '0013-health': health,
  '0014-forms': forms,
  '0015-steps': steps,
  '0016-rights': rights,
  '0017-data-versions': dataVersions,
  '0018-integrations': integrations,
  '0019-holds': holds,
  '0020-files': files,
  '0021-own-schedules': ownSchedules,
  '0022-erasures': erasures,
  '0023-moves': moves,
};
