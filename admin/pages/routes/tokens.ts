import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { LONGEST_TOKEN_NAME } from '../../actions/accounts.js';
import type { Fields } from '../web/fields.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

const tokenOf = (fields: Fields) => ({ name: fields.text('name'), readOnly: fields.text('readOnly') !== '' });

async function showTokens(page: Page, scope: Scope): Promise<void> {
  const typed = page.typed && tokenOf(page.typed);
  page.render('tokens', { section: 'tokens', tokens: await scope.tokens.list(), typed });
}

async function createToken(page: Page, scope: Scope): Promise<void> {
  const url = page.storeUrl(['tokens']);
  try {
    const { token, secret } = await scope.tokens.create(tokenOf(page.form));
    page.reveal(url, { text: page.words.t('tokens.issued', { name: token.name }), secret });
  } catch (error) {
    if (!isStoreJobsError(error, 'invalid_option')) throw error;
    page.reopen(url, { name: page.words.t('tokens.nameInvalid', { most: LONGEST_TOKEN_NAME }) });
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
