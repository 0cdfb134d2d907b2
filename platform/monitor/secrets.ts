import type { Dictionary } from '../contract/plugin.js';

/** What stands for a secret. */
export const MASK = '••••';
/** Masking a value shorter than this in other text would garble the text and hide nothing. */
const SHORTEST_SECRET = 4;

/** The data with the values of its secret fields masked. */
export function maskData(data: Dictionary, secretFields: readonly string[]): Dictionary {
  return Object.fromEntries(
    Object.entries(data).map(([name, value]) => [name, secretFields.includes(name) ? MASK : value]),
  );
}

/** Masks the data's secret values wherever a job has repeated them, also as JSON or a URL spells them. */
export function maskText(text: string, data: Dictionary, secretFields: readonly string[]): string {
  return secretFields
    .map((name) => data[name])
    .filter((secret) => typeof secret === 'string' && secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret!,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret!).toString()),
    ])
    .reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
}
