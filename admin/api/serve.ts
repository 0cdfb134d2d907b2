import type { Context } from 'koa';
import type { Core } from '../../platform/host/core.js';
import { createTenantServices } from '../../platform/host/tenant-services.js';
import { JobReader } from '../../platform/queue/job-reader.js';
import { Changes } from './changes.js';
import { RequestChecker } from './check-request.js';
import { Gate } from './gate.js';
import { fingerprintOf, Idempotency } from './idempotency.js';
import type { Operation } from './operation.js';
import type { ApiSettings } from './options.js';
import { readBody } from './read-body.js';
import { Turns } from './turns.js';

/** Gives the function that takes one operation's requests from their token to their answer. */
export function createServing(core: Core, settings: ApiSettings) {
  const gate = new Gate(core.database, settings.rateLimit);
  const checker = new RequestChecker();
  const idempotency = new Idempotency(core.database);
  const shared = {
    core,
    changes: new Changes(core),
    reader: new JobReader(core.database),
    searches: new Turns(),
  };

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
      const token = await gate.admit(ctx, isChange);
      const { tenantId } = token;
      const key = isChange && 'idempotency-key' in ctx.headers && checker.keyOf(ctx.get('Idempotency-Key'));
      const input = check(ctx.query, isChange ? await receive(ctx) : undefined);
      const keyed = key
        ? { tenantId, key, fingerprint: fingerprintOf(operation.name, id, input) }
        : undefined;

      const services = createTenantServices(core, tenantId);
      const handle = () => operation.handle({ ...shared, token, services, id, input, keyed });
      if (keyed === undefined) return handle();
      const { answer, isReplay } = await idempotency.once(keyed, handle);
      if (isReplay) ctx.set('Idempotent-Replayed', 'true');
      return answer;
    };
  };
}
