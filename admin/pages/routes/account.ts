import { SESSION_MS, USER_LIMITS, UserError } from '../../actions/accounts.js';
import type { Page } from '../web/page.js';
import { enterStore, route } from '../web/route.js';

type Failure = { error: string; status: number };

/** Checks a password, within the limits on attempts. Gives a new session's token, or what to tell the visitor. */
async function tryPassword(
  page: Page,
  name: string,
  password: string,
  ifWrong: string,
): Promise<string | Failure> {
  const result = await page.site.actions.sessions.logIn(name, password, page.ctx.ip);
  if (result.outcome === 'accepted') return result.token;
  if (result.outcome === 'refused') return { error: page.words.t(ifWrong), status: 422 };
  return {
    error: page.words.t('login.throttled', { count: Math.ceil(result.waitMs / 60_000) }),
    status: 429,
  };
}

function showLogin(page: Page): void {
  page.render('login', {
    title: page.words.t('login.title'),
    name: page.typed?.text('name'),
    back: page.backOr(page.url()),
    error: page.errors['login'],
  });
}

async function logIn(page: Page): Promise<void> {
  const token = await tryPassword(page, page.form.text('name'), page.form.text('password'), 'login.refused');
  const back = page.backOr(page.url());
  if (typeof token !== 'string')
    return page.reopen(page.url(['login'], { back }), { login: token.error }, token.status);
  page.cookies.set('session', token, SESSION_MS);
  page.redirect(back);
}

async function logOut(page: Page): Promise<void> {
  await page.site.actions.sessions.logOut(page.cookies.get('session')!);
  page.cookies.set('session', null);
  page.redirect(page.url(['login']), { name: 'loggedOut' });
}

async function showAccount(page: Page): Promise<void> {
  await enterStore(page, page.user!.tenantId);
  page.render('account', { title: page.words.t('account.title'), ...USER_LIMITS });
}

async function changePassword(page: Page): Promise<void> {
  const { form, site, words } = page;
  const user = page.user!;
  const url = page.url(['account']);
  const password = form.text('password');
  if (password !== form.text('repeated')) return page.reopen(url, { repeated: words.t('account.differs') });
  const proof = await tryPassword(page, user.name, form.text('current'), 'account.wrong');
  if (typeof proof !== 'string') return page.reopen(url, { current: proof.error }, proof.status);
  await site.actions.sessions.logOut(proof);
  const { users } = await enterStore(page, user.tenantId);
  try {
    await users.setPassword(user.name, password);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return page.reopen(url, { password: words.t(`users.${error.problem}`, USER_LIMITS) });
  }
  page.cookies.set('session', null);
  page.redirect(page.url(['login']), { name: 'passwordChanged' });
}

/** Logging in and out, and one's own password. */
export const accountRoutes = [
  route('GET /login', 'anyone', showLogin),
  route('POST /login', 'anyone', logIn),
  route('POST /logout', 'viewer', logOut),
  route('GET /account', 'viewer', showAccount),
  route('POST /account', 'viewer', changePassword),
];
