import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { CatalogueRow, SnapshotHeader } from './snapshot.js';
import { type Column, NUMBERED } from './store-tables.js';

type Lists<Item> = Record<'types' | 'integrations', Item>;

const localNumbers = defineRoutine('local_numbers', {
  types: 'text[]',
  integrations: 'text[]',
}).returning<Lists<number[]>>();

const adoptCatalogue = defineRoutine('adopt_catalogue', {
  types: 'json',
  integrations: 'json',
}).returning<boolean>();

/** Turns the old database's numbers of job types and integrations into the new one's. */
export class Renumbering {
  /** 0 stands for no type in both. */
  private readonly numbers: Lists<Record<number, number>> = { types: { 0: 0 }, integrations: {} };
  /** The new numbers that the store's rows have had. */
  private readonly used: Lists<Set<number>> = { types: new Set(), integrations: new Set() };

  constructor(private readonly session: Session) {}

  /** Finds numbers for whatever in the header has none yet. */
  async learn(header: SnapshotHeader): Promise<void> {
    const types = header.jobTypes.filter(({ no }) => !(no in this.numbers.types));
    const integrations = header.integrations.filter(({ no }) => !(no in this.numbers.integrations));
    if (types.length + integrations.length === 0) return;
    const local = await this.session.call(localNumbers, {
      types: types.map(({ id }) => id),
      integrations: integrations.map(({ id }) => id),
    });
    types.forEach(({ no }, index) => (this.numbers.types[no] = local.types[index]!));
    integrations.forEach(({ no }, index) => (this.numbers.integrations[no] = local.integrations[index]!));
  }

  /** SQL for the value that a column of the row `given` has in the new database. */
  valueOf({ name, type }: Column): string {
    const list = NUMBERED[name];
    if (list === undefined) return `given."${name}"::${type}`;
    const renumber = (old: string) =>
      `('${JSON.stringify(this.numbers[list])}'::jsonb ->> ${old}::text)::int`;
    return type.endsWith('[]')
      ? `ARRAY(SELECT ${renumber('old')} FROM unnest(given.${name}) old)`
      : renumber(`given.${name}`);
  }

  /** Notes that a column has been given these new numbers. */
  noteUse(column: string, numbers: readonly number[]): void {
    for (const no of numbers) this.used[NUMBERED[column]!].add(no);
  }

  /** Adds what the store's rows name and the new database lacks. False if a node has registered one meanwhile. */
  adopt(header: SnapshotHeader): Promise<boolean> {
    const types = this.usedRows('types', header.jobTypes).map((type) => ({
      ...type,
      integration: type.integration ? this.numbers.integrations[type.integration]! : null,
    }));
    for (const { integration } of types) if (integration !== null) this.used.integrations.add(integration);
    const integrations = this.usedRows('integrations', header.integrations);
    return this.session.call(adoptCatalogue, { types, integrations });
  }

  private usedRows(list: keyof Lists<never>, rows: readonly CatalogueRow[]): CatalogueRow[] {
    return rows
      .map((row) => ({ ...row, no: this.numbers[list][row.no]! }))
      .filter(({ no }) => this.used[list].has(no));
  }
}
