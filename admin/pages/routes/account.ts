import { SESSION_MS } from '../../access/sessions.js';
import { USER_LIMITS, UserError } from '../../actions/accounts.js';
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
  page.ctx.set('Retry-After', String(Math.ceil(result.waitMs / 1000)));
  return {
    error: page.words.t('login.throttled', { count: Math.ceil(result.waitMs / 60_000) }),
    status: 429,
  };
}

function showLogin(page: Page, failure?: Failure): void {
  const model = {
    title: page.words.t('login.title'),
    name: page.form.text('name'),
    back: page.backOr(page.url()),
  };
  page.render('login', { ...model, error: failure?.error }, failure?.status);
}

async function logIn(page: Page): Promise<void> {
  const token = await tryPassword(page, page.form.text('name'), page.form.text('password'), 'login.refused');
  if (typeof token !== 'string') return showLogin(page, token);
  page.cookies.set('session', token, SESSION_MS);
  page.redirect(page.backOr(page.url()));
}

async function logOut(page: Page): Promise<void> {
  await page.site.actions.sessions.logOut(page.cookies.get('session')!);
  page.cookies.set('session', null);
  page.redirect(page.url(['login']), { name: 'loggedOut' });
}

async function showAccount(page: Page, errors: object = {}, status?: number): Promise<void> {
  await enterStore(page, page.user!.tenantId);
  page.render('account', { title: page.words.t('account.title'), errors, ...USER_LIMITS }, status);
}

async function changePassword(page: Page): Promise<void> {
  const { form, site, words } = page;
  const user = page.user!;
  const password = form.text('password');
  if (password !== form.text('repeated'))
    return showAccount(page, { repeated: words.t('account.differs') }, 422);
  const proof = await tryPassword(page, user.name, form.text('current'), 'account.wrong');
  if (typeof proof !== 'string') return showAccount(page, { current: proof.error }, proof.status);
  await site.actions.sessions.logOut(proof);
  const { users } = await enterStore(page, user.tenantId);
  try {
    await users.setPassword(user.name, password);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return showAccount(page, { password: words.t(`users.${error.problem}`, USER_LIMITS) }, 422);
  }
  page.redirect(page.url(['login']), { name: 'passwordChanged' });
}

/** Logging in and out, and one's own password. */
export const accountRoutes = [
  route('GET /login', 'anyone', (page) => showLogin(page)),
  route('POST /login', 'anyone', logIn),
  route('POST /logout', 'viewer', logOut),
  route('GET /account', 'viewer', (page) => showAccount(page)),
  route('POST /account', 'viewer', changePassword),
];
