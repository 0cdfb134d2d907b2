import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { type ApiToken, ApiTokens, LONGEST_TOKEN_NAME } from '../../access/api-tokens.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

const accessOf = ({ readOnly }: ApiToken) => (readOnly ? ({ role: 'viewer' } as const) : undefined);

async function showTokens(
  page: Page,
  { database, store }: Scope,
  more: object = {},
  status?: number,
): Promise<void> {
  const tokens = await new ApiTokens(database).list(store.id);
  page.render('tokens', { section: 'tokens', tokens, ...more }, status);
}

async function createToken(page: Page, scope: Scope): Promise<void> {
  const typed = { name: page.form.text('name'), readOnly: page.form.text('readOnly') !== '' };
  try {
    const { token, secret } = await new ApiTokens(scope.database).create({
      tenantId: scope.store.id,
      ...typed,
    });
    await scope.record({ action: 'token.create', subject: token.name, after: accessOf(token) });
    await showTokens(page, scope, { issued: { name: token.name, secret } });
  } catch (error) {
    if (!isStoreJobsError(error, 'invalid_option')) throw error;
    const errors = { name: page.words.t('tokens.nameInvalid', { most: LONGEST_TOKEN_NAME }) };
    await showTokens(page, scope, { typed, errors }, 422);
  }
}

async function revokeToken(page: Page, { database, store, record }: Scope): Promise<void> {
  const tokens = new ApiTokens(database);
  const back = page.storeUrl(['tokens']);
  const token = found((await tokens.list(store.id)).find(({ id }) => String(id) === page.param('token')));
  const values = { name: token.name };
  if (askFirst(page, 'revokeToken', values, back)) return;
  if (await tokens.revoke(store.id, token.id)) {
    await record({ action: 'token.revoke', subject: token.name, before: accessOf(token) });
  }
  page.redirect(back, { name: 'tokenRevoked', values });
}

/** A store's tokens for the HTTP API. */
export const tokenRoutes = [
  storeOnlyRoute('GET /tokens', 'admin', showTokens),
  storeOnlyRoute('POST /tokens', 'admin', createToken),
  storeOnlyRoute('POST /tokens/:token/revoke', 'admin', revokeToken),
];
