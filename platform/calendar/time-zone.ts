import { closest, distance } from 'fastest-levenshtein';
import { ScheduleError } from '../contract/schedule-error.js';
import { isBlank, show, tidyWord } from './typed-text.js';
import { ZONE_NAMES } from './zone-rules.js';

// EST and MST are IANA names too, but of zones without summer time, which few who type them expect.
const MISLEADING_NAMES = ['EST', 'MST'];

const ZONES: ReadonlyMap<string, string> = new Map(
  ZONE_NAMES.filter((name) => !MISLEADING_NAMES.includes(name)).map((name) => [name.toLowerCase(), name]),
);

/** Cities that people expect to be zones, and the zones that they are in. */
const CITIES_WITHOUT_A_ZONE = [
  ['beijing', 'Asia/Shanghai'],
  ['北京', 'Asia/Shanghai'],
  ['delhi', 'Asia/Kolkata'],
  ['new_delhi', 'Asia/Kolkata'],
  ['mumbai', 'Asia/Kolkata'],
  ['san_francisco', 'America/Los_Angeles'],
] as const;

const OFFSET_OR_ABBREVIATION = /^(?:(?:utc|gmt)?_?[+−-]_?\d[\d:.]*|[a-z]{1,3}t)$/;

/** Checks an IANA time zone name, typed in any letter case, and gives its proper spelling. */
export function checkTimeZone(input: unknown): string {
  const name = typeof input === 'string' && (ZONES.get(input.toLowerCase()) ?? ZONES.get(keyOf(input)));
  if (!name) throw refusal(input);
  return name;
}

function keyOf(input: unknown): string {
  return tidyWord(input)
    .replace(/ ?\/ ?/g, '/')
    .replaceAll(' ', '_');
}

function refusal(input: unknown): ScheduleError {
  const advice = 'Name a region and a city, such as Europe/London or Asia/Shanghai.';
  if (isBlank(input)) {
    return new ScheduleError('zone_missing', {}, `The time zone is empty. ${advice}`);
  }
  const value = show(input);
  const key = keyOf(input);
  if (OFFSET_OR_ABBREVIATION.test(key)) {
    const message = `"${value}" is an offset or an abbreviation, which does not say when the clocks change. ${advice}`;
    return new ScheduleError('zone_not_a_place', { value }, message);
  }
  const suggestion = nearestZone(key);
  if (suggestion) {
    const message = `"${value}" is not a time zone. Did you mean ${suggestion}?`;
    return new ScheduleError('zone_misspelt', { value, suggestion }, message);
  }
  return new ScheduleError('zone_unknown', { value }, `"${value}" is not a time zone. ${advice}`);
}

/** The zone with nearly this name or, since the region is often wrong or left out, with nearly this city. */
function nearestZone(key: string): string | undefined {
  const city = cityOf(key);
  const byCity = new Map<string, string>(CITIES_WITHOUT_A_ZONE);
  for (const [zoneKey, name] of ZONES) {
    if (zoneKey.includes('/') && !byCity.has(cityOf(zoneKey))) byCity.set(cityOf(zoneKey), name);
  }
  const allowedTypos = Math.min(3, Math.floor(city.length / 3));
  return nearest(key, ZONES, 1) ?? nearest(city, byCity, allowedTypos) ?? nearest(key, ZONES, allowedTypos);
}

function nearest(key: string, zones: ReadonlyMap<string, string>, allowedTypos: number): string | undefined {
  const candidate = closest(key, [...zones.keys()]);
  return distance(key, candidate) <= allowedTypos ? zones.get(candidate) : undefined;
}

function cityOf(key: string): string {
  return key.slice(key.lastIndexOf('/') + 1);
}
