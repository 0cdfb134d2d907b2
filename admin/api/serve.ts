import type { Context } from 'koa';
import { Turns } from '../../platform/support/turns.js';
import type { Actions } from '../actions/index.js';
import { RequestChecker } from './check-request.js';
import { Gate } from './gate.js';
import { fingerprintOf } from './idempotency.js';
import type { Call, Operation } from './operation.js';
import type { ApiSettings } from './options.js';
import { readBody } from './read-body.js';

/** Gives the function that takes one operation's requests from their token to their answer. */
export function createServing(actions: Actions, settings: ApiSettings) {
  const gate = new Gate(actions.tokens, settings.rateLimit);
  const checker = new RequestChecker();
  const { idempotency } = actions;
  const searches = new Turns();

  async function receive(ctx: Context): Promise<unknown> {
    const isStillSending = !ctx.req.complete;
    const body = await readBody(ctx, settings.maxBodyBytes);
    // An upload can take long enough for its token to be revoked, or its store's id to go to another store.
    if (isStillSending) await gate.identify(ctx);
    return body;
  }

  return function serving(operation: Operation) {
    const check = checker.checkOf(operation);
    const isChange = operation.method !== 'GET';

    return async function serve(ctx: Context, id: string): Promise<object> {
      const access = await gate.admit(ctx, isChange);
      const { tenantId, tokenScopes: token } = access;
      const key = isChange && 'idempotency-key' in ctx.headers && checker.keyOf(ctx.get('Idempotency-Key'));
      const input = check(ctx.query, isChange ? await receive(ctx) : undefined);
      const keyed = key
        ? { tenantId, key, fingerprint: fingerprintOf(operation.name, id, input) }
        : undefined;

      const store = actions.inStore(access, tenantId);
      const change: Call['change'] = (work) =>
        idempotency.inTransaction(tenantId, keyed, (transaction) =>
          work(actions.inStore(access, tenantId, transaction)),
        );
      const handle = () =>
        operation.handle({ token, store, change, idempotency, searches, id, input, keyed });
      if (keyed === undefined) return handle();
      const { answer, isReplay } = await idempotency.once(keyed, handle);
      if (isReplay) ctx.set('Idempotent-Replayed', 'true');
      return answer;
    };
  };
}
