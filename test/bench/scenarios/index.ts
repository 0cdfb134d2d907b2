import { api } from './api.js';
import { cli } from './cli.js';
import { dataVersions } from './data-versions.js';
import { erasure } from './erasure.js';
import { events } from './events.js';
import { fairness } from './fairness.js';
import { features } from './features.js';
import { files } from './files.js';
import { integration } from './integration.js';
import { isolation } from './isolation.js';
import { lookups } from './lookups.js';
import { move } from './move.js';
import { orders } from './orders.js';
import { outage } from './outage.js';
import { peers } from './peers.js';
import { plugins } from './plugins.js';
import { scale } from './scale.js';
import { schedules } from './schedules.js';
import { steps } from './steps.js';
import { upgrade } from './upgrade.js';
import { workflows } from './workflows.js';

/** A scenario's `run(url, contender)` returns its figures by unit. Contenders are compared on the first. */
export const groups = {
  peers,
  orders,
  fairness,
  isolation,
  integration,
  schedules,
  workflows,
  steps,
  events,
  outage,
  files,
  lookups,
  erasure,
  move,
  features,
  scale,
  api,
  cli,
  plugins,
  upgrade,
  'data-versions': dataVersions,
};
