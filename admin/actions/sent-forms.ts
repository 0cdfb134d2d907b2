import { createHmac } from 'node:crypto';
import type { Queryable } from '../../platform/database/session.js';
import { seal, unseal } from '../../platform/support/sealing.js';

/** Names one sending of a form. `secret` is known to the sender's browser, and is never stored. */
export interface FormKey {
  id: string;
  secret: string;
}

/** What is known of a form that has been sent. It has no answer while it is being dealt with. */
export interface SentForm<Answer> {
  answer: Answer | undefined;
  ageMs: number;
  /** Whether a form on the answering page has been sent since. */
  followed: boolean;
}

const cipherKey = ({ id, secret }: FormKey) => createHmac('sha256', secret).update(`answer ${id}`).digest();

/** The forms that any node has been sent, with their answers. Those may hold passwords, and so are encrypted. */
export class SentForms {
  constructor(private readonly database: Queryable) {}

  /** True for the first sending only. `follows` is the id of the form whose answer this one was on, if any. */
  async claim({ id }: FormKey, tenantId: string, follows: string): Promise<boolean> {
    const claimed = await this.database.query(
      `WITH earlier AS (UPDATE storejobs.sent_forms SET followed = true WHERE id = $3 AND NOT followed)
       INSERT INTO storejobs.sent_forms (id, tenant)
       VALUES ($1, coalesce((SELECT no FROM storejobs.tenants WHERE id = $2), 0))
       ON CONFLICT (id) DO NOTHING
       RETURNING id`,
      [id, tenantId, follows],
    );
    return claimed.length > 0;
  }

  async answer(key: FormKey, answer: object): Promise<void> {
    const sealed = seal(cipherKey(key), JSON.stringify(answer));
    await this.database.query('UPDATE storejobs.sent_forms SET answer = $2 WHERE id = $1', [key.id, sealed]);
  }

  async find<Answer>(key: FormKey): Promise<SentForm<Answer> | undefined> {
    const [row] = await this.database.query<SentForm<Buffer | null>>(
      `SELECT answer, followed, date_part('epoch', now() - created_at) * 1000 AS "ageMs"
       FROM storejobs.sent_forms WHERE id = $1`,
      [key.id],
    );
    if (!row?.answer) return row && { ...row, answer: undefined };
    // An erasure has emptied it.
    if (row.answer.length === 0) return undefined;
    // An answer that was sealed for another browser does not open.
    const json = unseal(cipherKey(key), row.answer);
    return json === undefined ? undefined : { ...row, answer: JSON.parse(json) as Answer };
  }
}
