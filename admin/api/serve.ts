import type { Context } from 'koa';
import { Turns } from '../../platform/support/turns.js';
import type { FileReceiver } from '../actions/files.js';
import type { Actions, StoreActions } from '../actions/index.js';
import { isMultipart, type Multipart } from '../http/multipart.js';
import { RequestChecker } from './check-request.js';
import { Gate } from './gate.js';
import { fingerprintOf } from './idempotency.js';
import type { Call, Operation } from './operation.js';
import type { ApiSettings } from './options.js';
import { readBody } from './read-body.js';
import { readUpload } from './read-upload.js';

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

    async function receiveWithFiles(ctx: Context, store: StoreActions, receiver: FileReceiver) {
      const checkEarly = (body: unknown) => operation.beforeFiles!(store, check(ctx.query, body));
      const received = await readUpload(ctx, receiver, settings.maxBodyBytes, checkEarly);
      await gate.identify(ctx);
      return received;
    }

    return async function serve(ctx: Context, id: string, name: string): Promise<object> {
      const access = await gate.admit(ctx, isChange);
      const { tenantId, tokenScopes: token } = access;
      const key = isChange && 'idempotency-key' in ctx.headers && checker.keyOf(ctx.get('Idempotency-Key'));

      async function respond(body: unknown, { files, digests }: Partial<Multipart> = {}): Promise<object> {
        const input = check(ctx.query, body);
        const keyed = key
          ? {
              tenantId,
              key,
              fingerprint: fingerprintOf(operation.name, id, digests ? [input, digests] : input),
            }
          : undefined;
        const store = actions.inStore(access, tenantId);
        const change: Call['change'] = (work) =>
          idempotency.inTransaction(tenantId, keyed, (transaction) =>
            work(actions.inStore(access, tenantId, transaction)),
          );
        const handle = () =>
          operation.handle({ token, store, change, idempotency, searches, id, name, files, input, keyed });
        if (keyed === undefined) return handle();
        const { answer, isReplay } = await idempotency.once(keyed, handle);
        if (isReplay) ctx.set('Idempotent-Replayed', 'true');
        return answer;
      }

      if (!operation.beforeFiles || !isMultipart(ctx))
        return respond(isChange ? await receive(ctx) : undefined);
      const store = actions.inStore(access, tenantId);
      const receiver = store.files.receive();
      try {
        const { body, ...upload } = await receiveWithFiles(ctx, store, receiver);
        return await respond(body, upload);
      } finally {
        await receiver.close();
      }
    };
  };
}
