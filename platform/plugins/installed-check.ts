import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { Batcher } from '../support/batcher.js';
import { refuseAbsent } from '../tenants/departures.js';
import { notInstalled } from './installations.js';
import type { StoredType } from './job-types.js';

const haveTypes = defineRoutine('have_types', { tenantIds: 'text[]', types: 'int[]' }).returning<
  (boolean | null)[]
>();

type Question = readonly [tenantId: string, type: number];

const ask = (session: Session, questions: readonly Question[]) =>
  session.call(haveTypes, {
    tenantIds: questions.map(([id]) => id),
    types: questions.map(([, type]) => type),
  });

/** Refuses job types whose integration a store has not installed. Calls outside a transaction share statements. */
export class InstalledCheck {
  private readonly shared: Batcher<Question, boolean | null>;

  constructor(private readonly pool: Session) {
    this.shared = new Batcher((questions) => ask(pool, questions), { max: 10_000, sizeOf: () => 1 });
  }

  async require(tenantId: string, { no, integration }: StoredType, session = this.pool): Promise<void> {
    if (!integration) return;
    const question = [tenantId, no] as const;
    const has = session === this.pool ? await this.shared.add(question) : (await ask(session, [question]))[0];
    if (has === null) await refuseAbsent(session, tenantId);
    if (!has) throw notInstalled(tenantId, integration);
  }
}
