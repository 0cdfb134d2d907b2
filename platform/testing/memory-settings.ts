import { StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import { RunSettings } from '../execution/run-settings.js';
import type { LoadedType } from '../plugins/registry.js';
import { isRenewed, type Renewal } from '../plugins/renew-settings.js';
import { changedSettings } from '../plugins/settings-schema.js';
import { Turns } from '../support/turns.js';

/** A store's settings for one job's integration, kept in memory. */
export class MemorySettings {
  values: IntegrationSettings = {};
  private readonly turns = new Turns();

  constructor(
    private readonly type: LoadedType,
    given: unknown,
  ) {
    if (type.integration) this.values = changedSettings(type.integration, {}, given ?? {});
    else if (given !== undefined) {
      throw new StoreJobsError(
        'invalid_option',
        `"${type.name}" has no integration, so it takes no "settings".`,
      );
    }
  }

  forRun(): RunSettings | undefined {
    const { integration } = this.type;
    return integration ? new RunSettings(this.values, integration.secretFields) : undefined;
  }

  renew({ integration, stale, renew }: Renewal): Promise<IntegrationSettings> {
    return this.turns.take(integration.id, async () => {
      if (isRenewed(integration, stale, this.values)) return this.values;
      return (this.values = changedSettings(integration, this.values, await renew(this.values)));
    });
  }
}
