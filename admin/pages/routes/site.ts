import { extname } from 'node:path';
import { type Page, THEMES } from '../web/page.js';
import { found } from '../web/refusal.js';
import { route } from '../web/route.js';
import { LANGUAGES } from '../wording/catalogues.js';

const YEAR_MS = 365 * 24 * 3_600_000;

function sendAsset(page: Page): void {
  const { ctx, site } = page;
  const name = page.param('name');
  ctx.body = found(site.assets.files.get(name));
  ctx.type = extname(name);
  // During a deploy, an old node may be asked for the new version.
  if (page.query.text('v') === site.assets.version) {
    ctx.set('Cache-Control', `public, max-age=${YEAR_MS / 1000}, immutable`);
  }
}

function savePreferences(page: Page): void {
  const language = page.form.choice(
    'language',
    LANGUAGES.map(({ tag }) => tag),
  );
  const theme = page.form.choice('theme', THEMES);
  if (language) page.cookies.set('language', language, YEAR_MS);
  if (theme) page.cookies.set('theme', theme, YEAR_MS);
  page.redirect(page.backOr(page.url()));
}

/** What the login page and refusals need too. */
export const siteRoutes = [
  route('GET /assets/:name', 'anyone', sendAsset),
  { ...route('POST /preferences', 'anyone', savePreferences), isBrowserOnly: true },
];
