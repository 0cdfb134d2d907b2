import type { Logger } from '../contract/logger.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { RunSettings } from '../execution/run-settings.js';
import { type InstallationRow, openSettings } from '../plugins/installations.js';
import type { StoredIntegration } from '../plugins/integrations.js';
import type { LoadedType } from '../plugins/registry.js';
import { withDefaults } from '../plugins/settings-schema.js';
import type { KeyRing } from '../support/key-ring.js';
import { Loop } from '../support/loop.js';
import { CLAIM_LANES, type Claimed, laneArguments, type LaneRequest, readClaim } from './claim.js';
import type { Membership } from './membership.js';

const WATCH_EVERY_MS = 5000;
/** Past this many, the kept settings are dropped and read again as they are needed. */
const MOST_KEPT = 20_000;

const claimWithSettings = defineRoutine('claim_with_settings', {
  ...CLAIM_LANES,
  integrations: 'int[]',
  versions: 'bigint[]',
  keyIds: 'text[]',
}).returningTexts();

const watchKeys = defineRoutine('watch_keys', {
  node: 'int',
  keyIds: 'text[]',
  served: 'int[]',
  tenants: 'int[]',
  integrations: 'int[]',
  damaged: 'bigint[]',
}).returningHints();

type State = [tenant: number, integration: number, state: 'same' | 'locked' | InstallationRow];

const keyOf = (tenant: number, integration: number) => `${tenant} ${integration}`;

/**
 * Stores' settings on a job server. Each claim checks their versions and brings those that have changed, so a job needs
 * no query of its own, and secrets are decrypted once for each version.
 */
export class StoreSettings {
  /** Has the jobs held whose secrets no node can read, and frees those that this node can. */
  readonly keyWatch: Loop;
  private readonly byType = new Map<number, StoredIntegration>();
  private readonly kept = new Map<string, { version: number; settings: RunSettings }>();
  private readonly unread = new Map<
    string,
    { tenant: number; integration: number; damaged: number | null }
  >();

  constructor(
    private readonly polls: Session,
    private readonly membership: Membership,
    types: readonly LoadedType[],
    private readonly keys: KeyRing,
    logger: Logger,
  ) {
    for (const { no, integration } of types) if (integration) this.byType.set(no, integration);
    this.keyWatch = new Loop('Watching encryption keys', logger, () => this.watch());
  }

  /** Whether a job type has settings. */
  covers(type: number): boolean {
    return this.byType.has(type);
  }

  /** Like `claim`, and its answer has the settings for each request. */
  async claim(
    session: Session,
    node: number,
    claimNo: number,
    requests: readonly LaneRequest[],
  ): Promise<Claimed | null> {
    if (this.kept.size > MOST_KEPT) this.kept.clear();
    const integrations = requests.map(({ type }) => this.byType.get(type));
    const keys = requests.map(({ tenant }, index) => keyOf(tenant, integrations[index]?.no ?? 0));
    const rows = await session.call(claimWithSettings, {
      ...laneArguments(node, claimNo, requests),
      integrations: integrations.map((integration) => integration?.no),
      versions: keys.map((key) => this.kept.get(key)?.version),
      keyIds: this.keys.ids,
    });
    const states = JSON.parse(rows.pop() ?? '[]') as State[];
    const learnt = new Map(states.map((state) => [keyOf(state[0], state[1]), this.learn(state)]));
    const claimed = readClaim(rows);
    return claimed && Object.assign(claimed, { settings: keys.map((key) => learnt.get(key)) });
  }

  private learn([tenant, integration, state]: State): RunSettings | 'unreadable' {
    const key = keyOf(tenant, integration);
    if (state === 'same') return this.kept.get(key)!.settings;
    const opened = state === 'locked' ? undefined : openSettings(state, this.keys);
    if (state === 'locked' || opened === undefined) {
      this.unread.set(key, { tenant, integration, damaged: state === 'locked' ? null : state.version });
      this.keyWatch.wake();
      return 'unreadable';
    }
    const { settingsSchema, secretFields } = [...this.byType.values()].find(({ no }) => no === integration)!;
    const settings = new RunSettings(withDefaults(settingsSchema, opened), [
      ...secretFields,
      ...state.secretFields,
    ]);
    settings.isOnlyForUndos = state.isUninstalled;
    this.kept.set(key, { version: state.version, settings });
    return settings;
  }

  private async watch(): Promise<number> {
    const node = this.membership.id;
    if (this.byType.size === 0) return Infinity;
    if (node === undefined) return WATCH_EVERY_MS;
    const unread = [...this.unread.values()];
    this.unread.clear();
    await this.polls.call(watchKeys, {
      node,
      keyIds: this.keys.ids,
      served: [...this.byType.values()].map(({ no }) => no),
      tenants: unread.map(({ tenant }) => tenant),
      integrations: unread.map(({ integration }) => integration),
      damaged: unread.map(({ damaged }) => damaged),
    });
    return WATCH_EVERY_MS;
  }
}
