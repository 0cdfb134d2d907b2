import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { LONGEST_TOKEN_NAME } from '../../actions/accounts.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

async function showTokens(page: Page, scope: Scope, more: object = {}, status?: number): Promise<void> {
  const tokens = await scope.tokens.list();
  page.render('tokens', { section: 'tokens', tokens, ...more }, status);
}

async function createToken(page: Page, scope: Scope): Promise<void> {
  const typed = { name: page.form.text('name'), readOnly: page.form.text('readOnly') !== '' };
  try {
    const { token, secret } = await scope.tokens.create(typed);
    await showTokens(page, scope, { issued: { name: token.name, secret } });
  } catch (error) {
    if (!isStoreJobsError(error, 'invalid_option')) throw error;
    const errors = { name: page.words.t('tokens.nameInvalid', { most: LONGEST_TOKEN_NAME }) };
    await showTokens(page, scope, { typed, errors }, 422);
  }
}

async function revokeToken(page: Page, { tokens }: Scope): Promise<void> {
  const back = page.storeUrl(['tokens']);
  const token = found((await tokens.list()).find(({ id }) => String(id) === page.param('token')));
  const values = { name: token.name };
  if (askFirst(page, 'revokeToken', values, back)) return;
  await tokens.revoke(token.id);
  page.redirect(back, { name: 'tokenRevoked', values });
}

/** A store's tokens for the HTTP API. */
export const tokenRoutes = [
  storeOnlyRoute('GET /tokens', 'admin', showTokens),
  storeOnlyRoute('POST /tokens', 'admin', createToken),
  storeOnlyRoute('POST /tokens/:token/revoke', 'admin', revokeToken),
];
