import { hash } from 'node:crypto';
import { StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import type { LoadedType } from '../plugins/registry.js';
import { Loop } from '../support/loop.js';
import { show } from '../support/text.js';
import { kindOf, toBindings } from './bindings.js';
import {
  type Exchange,
  renewSubscriptions,
  storeSubscriptions,
  type SubscriberVersion,
} from './event-routing.js';
import { kindClash } from './exchange-service.js';

const RENEWALS_PER_LEASE = 6;

function versionOf(type: LoadedType): SubscriberVersion {
  const bindings = toBindings(type.plugin.subscriptions ?? []);
  const secretFields = bindings.length > 0 ? type.secretFields.toSorted() : [];
  const digest = hash('sha256', JSON.stringify([bindings, secretFields]), 'base64url');
  return { type: type.no, digest, bindings, secretFields };
}

/**
 * The subscriptions of the plugins that this process has loaded. A job without any has a version too, since that
 * may be what has replaced one with some. `event-subscriptions.sql` has the rules for deploys.
 */
export class Subscriptions {
  private readonly versions: readonly SubscriberVersion[];
  /** Each exchange that the subscriptions name, with one plugin that names it, for error messages. */
  private readonly exchanges = new Map<string, Exchange & { plugin: string }>();

  constructor(types: readonly LoadedType[]) {
    this.versions = types.map(versionOf);
    types.forEach((type, index) => {
      for (const binding of this.versions[index]!.bindings) {
        this.noteExchange({ name: binding.exchange, kind: kindOf(binding) }, type.name);
      }
    });
  }

  /** Stores the subscriptions, which every publisher then follows. Only a job server gives a lease. */
  async store(session: Session, leaseMs: number | null = null): Promise<void> {
    if (this.versions.length === 0) return;
    const exchanges = [...this.exchanges.values()];
    const stored = await session.call(storeSubscriptions, { exchanges, versions: this.versions, leaseMs });
    if (stored === null) return;
    const { plugin, kind } = this.exchanges.get(stored.name)!;
    throw kindClash(stored, `"${plugin}" subscribes to it as a ${kind} exchange`);
  }

  /** Keeps a job server's subscriptions in force, and ends those that its plugins have dropped. */
  createKeeper(session: Session, leaseMs: number, logger: Logger): Loop {
    return new Loop('Renewing subscriptions', logger, async () => {
      const types = this.versions.map(({ type }) => type);
      const digests = this.versions.map(({ digest }) => digest);
      if (await session.call(renewSubscriptions, { types, digests, leaseMs }))
        await this.store(session, leaseMs);
      return leaseMs / RENEWALS_PER_LEASE;
    });
  }

  private noteExchange({ name, kind }: Exchange, plugin: string): void {
    const first = this.exchanges.get(name) ?? { name, kind, plugin };
    this.exchanges.set(name, first);
    if (first.kind === kind) return;
    throw new StoreJobsError(
      'exchange_conflict',
      `"${first.plugin}" subscribes to ${show(name)} as a ${first.kind} exchange, and "${plugin}" as a ` +
        `${kind} exchange. An exchange has one kind, so use two names.`,
    );
  }
}
