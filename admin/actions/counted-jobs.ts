import { randomUUID } from 'node:crypto';
import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Transactional } from '../../platform/queue/bulk-changes.js';
import { isUuid } from '../../platform/support/text.js';
import { type Dependant, dependantsOf } from '../../platform/workflows/dependants.js';

export type { Dependant };

/** Some of one store's jobs. */
export interface Part {
  tenantId: string;
  ids: number[];
}

/** What a question is about. Its answer applies to these jobs and no others. */
export interface Counted {
  question: string;
  count: number;
  /** False if the time ran out before all had been counted. */
  isAll: boolean;
  /** The other jobs that would be cancelled with them. */
  dependants: Dependant[];
}

/** The answer to a question, to be carried out from one of its parts on. */
export interface Confirmation {
  question: string;
  part: number;
}

/** Refuses the answer to a question that was never asked, or too long ago. */
export class QuestionExpired extends StoreJobsError {
  constructor() {
    super('invalid_option', 'The question has expired. Ask it again.');
  }
}

/** The jobs that questions of one kind have counted. `subject` keeps an answer from serving another kind. */
export class CountedJobs {
  constructor(
    private readonly database: Transactional,
    private readonly subject: string,
  ) {}

  /** Stores the jobs for the answer. `endsThem` says whether that would cancel or delete them. */
  async count(
    parts: AsyncIterable<Part>,
    { budgetMs, endsThem }: { budgetMs: number; endsThem: boolean },
  ): Promise<Counted> {
    const endsAt = performance.now() + budgetMs;
    const question = randomUUID();
    const counted = new Set<number>();
    const dependants = new Map<number, Dependant>();
    let stored = 0;
    let isAll = true;
    for await (const { tenantId, ids: found } of parts) {
      // A job that moves to its next stage meanwhile may be found twice.
      const ids = found.filter((id) => !counted.has(id));
      if (ids.length === 0) continue;
      isAll = stored === 0 || performance.now() < endsAt;
      if (!isAll) break;
      await this.store(question, stored++, { tenantId, ids });
      for (const id of ids) counted.add(id);
      const more = endsThem ? await this.database.call(dependantsOf, { tenantId, ids }) : [];
      for (const job of more) dependants.set(job.id, job);
    }
    // An answer must be able to tell a question about no jobs from one that has expired.
    if (stored === 0) await this.store(question, 0, { tenantId: '', ids: [] });
    const others = [...dependants.values()].filter(({ id }) => !counted.has(id));
    return { question, count: counted.size, isAll, dependants: others };
  }

  /** The parts that are left, each with its number. Throws at once if the question has expired. */
  async open({ question, part }: Confirmation): Promise<AsyncIterable<Part & Confirmation>> {
    // Retention takes the parts after a day, and must not do so in the middle of an answer.
    const sql = `SELECT FROM storejobs.counted_jobs
                 WHERE question = $1 AND subject = $2 AND created_at > now() - interval '12 hours' LIMIT 1`;
    if (!isUuid(question) || (await this.database.query(sql, [question, this.subject])).length === 0)
      throw new QuestionExpired();
    return this.partsFrom(question, part);
  }

  private async *partsFrom(question: string, first: number): AsyncGenerator<Part & Confirmation> {
    for (let from = first; ;) {
      const [next] = await this.database.query<Part & Confirmation>(
        `SELECT question, part, store.id AS "tenantId", to_json(ids) AS ids
         FROM storejobs.counted_jobs JOIN storejobs.tenants store ON store.no = tenant
         WHERE question = $1 AND part >= $2 AND store.id IS NOT NULL AND ids <> '{}'
         ORDER BY part LIMIT 1`,
        [question, from],
      );
      if (next === undefined) return;
      yield next;
      from = next.part + 1;
    }
  }

  private async store(question: string, part: number, { tenantId, ids }: Part): Promise<void> {
    await this.database.query(
      `INSERT INTO storejobs.counted_jobs (question, part, tenant, subject, ids)
       VALUES ($1, $2, coalesce((SELECT no FROM storejobs.tenants WHERE id = $3), 0), $4, $5)`,
      [question, part, tenantId, this.subject, ids],
    );
  }
}
