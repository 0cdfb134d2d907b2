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

/** A store's settings for an integration: JSON values by name, as its `settingsSchema` describes them. */
export type IntegrationSettings = Readonly<Record<string, unknown>>;

/** An integration's object, or its ID. */
export type IntegrationRef = Integration | string;

/** An integration as one store has it. */
export interface IntegrationInfo {
  readonly id: string;
  readonly name: string;
  readonly description: string;
  readonly settingsSchema: object | undefined;
  readonly jobTypeIds: readonly string[];
  readonly installed: boolean;
  /** The settings that are not secret. Empty unless it is installed. */
  readonly settings: IntegrationSettings;
  /** The names of the secret settings that have a value. */
  readonly secrets: readonly string[];
  /** When the settings last changed. */
  readonly savedAt: Date | undefined;
}

/** One store's integrations. */
export interface IntegrationService {
  /** Every integration that the store could install, by name. */
  list(): Promise<IntegrationInfo[]>;
  /** Installs it, or changes its settings. A setting that is left out stays as it is, and `null` removes one. */
  install(integration: IntegrationRef, settings?: IntegrationSettings): Promise<IntegrationInfo>;
  /**
   * Cancels its unfinished jobs, and deletes its schedules. Its settings are deleted once those jobs have been undone, or
   * after 7 days. It does nothing if it is not installed.
   */
  uninstall(integration: IntegrationRef): Promise<{ cancelled: number }>;
}
