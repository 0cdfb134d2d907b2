/** At most `max` jobs start within any period of `perMs`. */
interface Rate {
  readonly max: number;
  readonly perMs: number;
}

/** Limits that count the jobs of all an integration's job types together. */
export interface IntegrationLimits {
  /** The most that run at once in one store. */
  readonly concurrency?: number;
  /** The most that start in one store. */
  readonly rate?: Rate;
  /** The most that run at once over all stores. */
  readonly globalConcurrency?: number;
  /** The most that start over all stores. */
  readonly globalRate?: Rate;
}

/** An outside service that each store installs with its own settings. Its job types share this one object. */
export interface Integration {
  /** Letters, digits, dots, hyphens and underscores. It is the stored identity, so it must never change. */
  readonly id: string;
  readonly name: string;
  /** Tells a merchant what installing it does. */
  readonly description?: string;
  /** A JSON Schema of an object, from which the form is drawn. A property with `writeOnly: true` is a secret. */
  readonly settingsSchema?: object;
  readonly limits?: IntegrationLimits;
  /** A store's jobs are held once `failures` different ones have failed in a row, 5 by default. `false` never holds them for that. */
  readonly breaker?: false | { readonly failures?: number };
}
