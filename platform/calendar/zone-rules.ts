// The one source of time zone rules. Node's own, which Intl and luxon use, are as old as the Node release.
import { createRequire } from 'node:module';
import type moment from 'moment-timezone';

// `import` would first scan the package's source for exports, which takes longer than loading it.
// `tz` is taken now, because a host that later loads another version of the package replaces `moment.tz`.
const { tz } = createRequire(import.meta.url)('moment-timezone') as typeof moment;

/** The package lists clock changes up to this year. */
const END_OF_RULES = Date.UTC(2499, 0, 1);
/** After 400 years, dates fall on the same weekdays again, and so do the clock changes. */
const CALENDAR_CYCLE_MS = 146_097 * 86_400_000;

/** The release of the IANA database, such as `2026f`. A later one sorts after an earlier one. */
export const ZONE_RULES_VERSION: string = tz.dataVersion;

/** Every zone's name, old spellings included. */
export const ZONE_NAMES: readonly string[] = tz.names();

/** Whether the rules have this zone. A node with newer rules may have stored one that they lack. */
export function isKnownZone(name: string): boolean {
  return tz.zone(name) !== null;
}

/** How many milliseconds a known zone's clocks are ahead of UTC at an instant. */
export function zoneOffsetMs(name: string, instant: number): number {
  const cycles = Math.max(Math.ceil((instant - END_OF_RULES) / CALENDAR_CYCLE_MS), 0);
  const minutesBehind = tz.zone(name)!.utcOffset(instant - cycles * CALENDAR_CYCLE_MS);
  return 0 - Math.round(minutesBehind * 60) * 1000;
}
