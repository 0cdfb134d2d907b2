import { LONGEST_TOKEN_NAME, TokenError } from '../../actions/tokens.js';
import { Fields } from '../web/fields.js';
import type { Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import type { Words } from '../wording/words.js';
import { askFirst } from './confirm.js';
import { FIELD_OF, readToken, typedToken } from './token-form.js';

type Token = Awaited<ReturnType<Scope['tokens']['list']>>[number];

/** A line for each scope that narrows a token. */
function scopesInWords(words: Words, token: Token, types: readonly { id: string; name: string }[]): string[] {
  const { jobTypeIds, routingKeys, readOnly } = token;
  const names = jobTypeIds && types.filter(({ id }) => jobTypeIds.includes(id)).map(({ name }) => name);
  const line = (name: string, items: readonly string[] | null) => {
    if (items === null) return [];
    return words.t(`tokens.${name}.${items.length > 0 ? 'listed' : 'none'}`, { list: words.list(items) });
  };
  return [line('types', names), line('keys', readOnly ? null : routingKeys)].flat();
}

async function showTokens(page: Page, scope: Scope): Promise<void> {
  const { words } = page;
  const [tokens, types] = await Promise.all([scope.tokens.list(), scope.plugins.types()]);
  const typed = typedToken(page.typed ?? new Fields());
  const { merchantsMayPublish } = scope.tokens;
  page.render('tokens', {
    section: 'tokens',
    tokens: tokens.map((token) => ({ ...token, scopes: scopesInWords(words, token, types) })),
    typed,
    types: types.map(({ id, name }) => ({ id, name, chosen: typed.jobTypes.includes(id) })),
    canPublish: page.access!.role === 'operator' || merchantsMayPublish.length > 0,
    allowedKeys: words.list(merchantsMayPublish),
  });
}

async function createToken(page: Page, scope: Scope): Promise<void> {
  const { words } = page;
  const url = page.storeUrl(['tokens']);
  const asked = readToken(words, page.form);
  if (asked === undefined) return page.reopen(url, { expires: words.t('problem.date_unreadable') });
  try {
    const { token, secret } = await scope.tokens.create(asked);
    page.reveal(url, { text: words.t('tokens.issued', { name: token.name }), secret });
  } catch (error) {
    if (!(error instanceof TokenError)) throw error;
    const text = words.t(`tokens.${error.problem}`, { most: LONGEST_TOKEN_NAME, value: error.value });
    page.reopen(url, { [FIELD_OF[error.problem]]: text });
  }
}

async function revokeToken(page: Page, { tokens }: Scope): Promise<void> {
  const back = page.storeUrl(['tokens']);
  const token = found((await tokens.list()).find(({ id }) => String(id) === page.param('token')));
  if (!token.mayManage) throw new Refusal('forbidden');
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
