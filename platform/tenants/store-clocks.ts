import { checkTimeZone } from '../calendar/time-zone.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { Batcher } from '../support/batcher.js';
import { refuseAbsent } from './departures.js';

const timeZonesOf = defineRoutine('time_zones_of', { ids: 'text[]' }).returning<(string | null)[]>();

/** Gives stores' clocks, in the zones that they have now. Calls outside a transaction share statements. */
export class StoreClocks {
  private readonly shared: Batcher<string, string | null>;

  constructor(private readonly pool: Session) {
    this.shared = new Batcher((ids) => pool.call(timeZonesOf, { ids }), { max: 10_000, sizeOf: () => 1 });
  }

  /** Throws `unknown_tenant` if there is no such store. */
  async of(tenantId: string, session: Session): Promise<ZoneClock> {
    const [zone] =
      session === this.pool
        ? [await this.shared.add(tenantId)]
        : await session.call(timeZonesOf, { ids: [tenantId] });
    if (!zone) return refuseAbsent(session, tenantId);
    return new ZoneClock(checkTimeZone(zone));
  }
}
