/** What stands for a secret. */
export const MASK = '••••';
/** Masking a value shorter than this in other text would garble the text and hide nothing. */
const SHORTEST_SECRET = 4;

/** The values of a job's secret fields. A field may be absent. */
export type Secrets = readonly (string | undefined)[];

/** Masks these values wherever a job has repeated them, also as JSON or a URL spells them. */
export function maskSecrets(text: string, secrets: Secrets): string {
  return secrets
    .filter((secret): secret is string => typeof secret === 'string' && secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ])
    .reduce((masked, spelling) => masked.replaceAll(spelling, MASK), text);
}
