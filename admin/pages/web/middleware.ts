import Router from '@koa/router';
import type { Context, Middleware } from 'koa';
import helmet from 'koa-helmet';
import type { Platform } from '../../../platform/host/platform.js';
import { type Authorize, checkAccess } from '../../access/access.js';
import { Actions } from '../../actions/index.js';
import { mountOf, routeUnder } from '../../mount.js';
import { routesFor } from '../routes/index.js';
import { loadCatalogues } from '../wording/catalogues.js';
import { loadAssets } from './assets.js';
import { isOwnForm } from './csrf.js';
import { actOnce, keepUntilLogin, returnToDraft, takeAnswer } from './forms.js';
import { Page, type Site } from './page.js';
import { Refusal, refusalOf } from './refusal.js';
import { route, type Route } from './route.js';
import { withForm } from './uploads.js';
import { loadViews } from './views.js';

const SELF = ["'self'"];
const NONE = ["'none'"];
const HEADERS = {
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      imgSrc: SELF,
      connectSrc: SELF,
      formAction: SELF,
      frameAncestors: SELF,
      baseUri: NONE,
    },
  },
  referrerPolicy: { policy: 'same-origin' },
  // It binds the whole domain, so it is for the host or the proxy to set.
  strictTransportSecurity: false,
} as const;

async function identifyBySession(page: Page): Promise<void> {
  const token = page.cookies.get('session');
  const user = token === undefined ? undefined : await page.site.actions.sessions.userOf(token);
  if (user === undefined) return;
  const { role, name, tenantId } = user;
  page.user = user;
  page.access = role === 'operator' ? { role, name } : { role, name, tenantId };
}

function turnAway(page: Page): void {
  const { ctx } = page;
  if (page.isUpdate) {
    // Reloading would lose what has been typed, so the page only says that the login has ended.
    ctx.remove('Location');
    throw new Refusal('no_access');
  }
  if (page.site.standalone) {
    const back = ctx.method === 'POST' ? undefined : ctx.originalUrl;
    const hadLogin = page.cookies.get('session') !== undefined;
    if (hadLogin) page.cookies.set('session', null);
    return page.redirect(
      page.url(['login'], { back }),
      hadLogin ? { name: 'loginEnded', tone: 'warn' } : undefined,
    );
  }
  if (!ctx.res.hasHeader('Location')) throw new Refusal('no_access');
}

/** Runs `work`, and answers with a page that says why if it throws. */
async function orRefuse(page: Page, chosen: Route, work: () => void | Promise<void>): Promise<void> {
  try {
    await work();
  } catch (err) {
    const { reason, status } = refusalOf(err);
    if (status >= 500 && reason !== 'moving')
      page.site.actions.logger.error({ err, route: chosen.path }, 'An admin page failed');
    // What an open page shows has been deleted. htmx would leave the page as it is.
    if (page.isUpdate && reason === 'not_found') page.ctx.set('HX-Refresh', 'true');
    page.render('refusal', { title: page.words.t(`refusal.${reason}.title`), reason }, status);
  }
}

async function answerForm(page: Page, chosen: Route, isLetIn: boolean): Promise<void> {
  const { ctx, cookies, form } = page;
  if (!isLetIn) {
    const wasLoggedIn = !page.isUpdate && form.text('once') !== '' && isOwnForm(ctx, cookies, form);
    return wasLoggedIn ? keepUntilLogin(page) : turnAway(page);
  }
  if (!isOwnForm(ctx, cookies, form)) throw new Refusal('stale_form');
  // htmx posts only to get previews.
  if (page.isUpdate || chosen.isBrowserOnly) return chosen.handle(page);
  await actOnce(page, () => orRefuse(page, chosen, () => chosen.handle(page)));
}

async function answer(page: Page, chosen: Route): Promise<void> {
  const isOpen = chosen.needs === 'anyone';
  if (!isOpen && page.site.standalone) await identifyBySession(page);
  const isLetIn = isOpen || page.access !== undefined;
  if (chosen.method === 'POST') return withForm(page, chosen, () => answerForm(page, chosen, isLetIn));
  if (!isLetIn) return turnAway(page);
  if (await returnToDraft(page)) return;
  await takeAnswer(page);
  await chosen.handle(page);
}

/** Serves the admin under a path: to those whom `authorize` lets in or, without one, to its own users. */
export function createMiddleware(
  platform: Platform,
  path: string,
  authorize: Authorize | undefined,
): Middleware {
  const actions = new Actions(platform);
  const site: Site = {
    platform,
    actions,
    views: loadViews(),
    assets: loadAssets(),
    catalogues: loadCatalogues(actions.logger),
    standalone: authorize === undefined,
  };

  async function serve(ctx: Context, chosen: Route): Promise<void> {
    const page = new Page(site, ctx, mountOf(ctx) + path);
    // Outside `orRefuse`, so that what the host throws is the host's to handle.
    if (authorize && chosen.needs !== 'anyone') page.access = checkAccess(await authorize(ctx));
    await orRefuse(page, chosen, () => answer(page, chosen));
  }

  const router = new Router({ sensitive: true });
  for (const each of routesFor(site.standalone))
    router.register(each.path, [each.method], (ctx) => serve(ctx, each));
  const dispatch = router.routes() as Middleware;
  const setHeaders = helmet(HEADERS);
  const notFound = route('GET /', 'viewer', () => Promise.reject(new Refusal('not_found')));

  return async (ctx, next) => {
    if (routeUnder(ctx, path) === undefined) return next();
    ctx.set('Cache-Control', 'no-store');
    await setHeaders(ctx, () => dispatch(ctx, () => serve(ctx, notFound)));
  };
}
