import type { Logger } from '../../platform/contract/logger.js';
import { PLATFORM_TENANT_ID, type Tenant } from '../../platform/contract/tenant.js';
import type { Core } from '../../platform/host/core.js';
import { CORE, type Platform } from '../../platform/host/platform.js';
import { listTypeRights, type TypeRights } from '../../platform/plugins/merchant-rights.js';
import type { Transactional } from '../../platform/queue/bulk-changes.js';
import type { FileSettings } from '../../platform/queue/files/file-limits.js';
import { JobReader } from '../../platform/queue/job-reader.js';
import { Batcher } from '../../platform/support/batcher.js';
import { refuseIfMoved } from '../../platform/tenants/departures.js';
import { isTenantId } from '../../platform/tenants/tenant-service.js';
import { findTenant } from '../../platform/tenants/tenants.js';
import type { Access } from '../access/access.js';
import { ApiTokens } from '../access/api-tokens.js';
import type { Actor } from '../access/rights.js';
import { Sessions } from '../access/sessions.js';
import { Users } from '../access/users.js';
import { userActions } from './accounts.js';
import { approvalActions } from './approvals.js';
import { batchActions } from './batches.js';
import { ActionContext } from './context.js';
import { fileActions } from './files.js';
import { erasureActions } from './erasures.js';
import { skip } from './held-lines.js';
import { Idempotency } from './idempotency.js';
import { integrationActions } from './integrations.js';
import { jobActions } from './jobs.js';
import { listCounts } from './list-counts.js';
import { editableData, type WithData } from './older-data.js';
import { operatorActions } from './operator.js';
import { pluginActions } from './plugins.js';
import { storeReports } from './reports.js';
import { scheduleActions } from './schedules.js';
import { sendActions } from './send.js';
import { SentForms } from './sent-forms.js';
import { SharedCancellations } from './shared-cancellations.js';
import { stepActions } from './steps.js';
import { settingsActions } from './store-settings.js';
import { tokenActions } from './tokens.js';

/** What one person or token can read and do in one store. */
export type StoreActions = ReturnType<Actions['inStore']>;

/** The one way by which the pages, the HTTP API and the command line read and change anything. */
export class Actions {
  readonly logger: Logger;
  readonly sessions: Sessions;
  readonly users: Pick<Users, 'find' | 'hasPassword'>;
  readonly tokens: Pick<ApiTokens, 'authenticate'>;
  readonly idempotency: Idempotency;
  readonly sentForms: SentForms;
  readonly fileLimits: FileSettings;
  private readonly core: Core;
  private readonly reader: JobReader;
  private readonly cancellations: SharedCancellations;
  /** Requests that come together share one reading of the rights. */
  private readonly typeRights: Batcher<void, TypeRights[]>;

  constructor(platform: Platform) {
    const { database, settings, writer } = (this.core = platform[CORE]);
    this.logger = settings.logger;
    this.sessions = new Sessions(database);
    this.users = new Users(database);
    this.tokens = new ApiTokens(database);
    this.idempotency = new Idempotency(database, writer);
    this.sentForms = new SentForms(database);
    this.fileLimits = settings;
    this.reader = new JobReader(database);
    this.cancellations = new SharedCancellations(database, this.reader);
    this.typeRights = new Batcher(
      async (requests) => {
        const types = await database.call(listTypeRights, {});
        return requests.map(() => types);
      },
      { max: Infinity, sizeOf: () => 1 },
    );
  }

  /** A store, or the platform for `*`. It rejects for a store that a move has paused or taken away. */
  async findStore(id: string): Promise<Tenant | undefined> {
    if (id !== PLATFORM_TENANT_ID && !isTenantId(id)) return undefined;
    const store = await findTenant(this.core.database, id);
    if (store === undefined) await refuseIfMoved(this.core.database, id);
    return store;
  }

  /** Throws `unknown_tenant` for a store that is not the actor's. Given a transaction, changes become part of it. */
  inStore(actor: Actor, tenantId: string, transaction?: Transactional) {
    const readTypes = transaction ? undefined : () => this.typeRights.add();
    const context = new ActionContext(this.core, actor, tenantId, transaction, readTypes);
    return {
      tenantId,
      rights: () => context.rights(),
      jobs: jobActions(context, this.reader),
      cancelIfWaiting: (id: string) => this.cancellations.cancel(context, id),
      skip: (id: string) => skip(context, id),
      editableData: (old: WithData) => editableData(context, old),
      files: fileActions(context),
      steps: stepActions(context),
      approvals: approvalActions(context),
      batches: batchActions(context),
      send: sendActions(context),
      schedules: scheduleActions(context),
      plugins: pluginActions(context),
      integrations: integrationActions(context),
      erasures: erasureActions(context),
      users: userActions(context),
      tokens: tokenActions(context),
      settings: settingsActions(context),
      reports: storeReports(context),
      counts: listCounts(context),
    };
  }

  /** What spans all stores. It throws for anyone but an operator. */
  acrossStores(actor: Access) {
    return operatorActions(new ActionContext(this.core, actor, PLATFORM_TENANT_ID));
  }
}
