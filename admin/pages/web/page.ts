import type { Context } from 'koa';
import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import type { Platform } from '../../../platform/host/platform.js';
import type { Access } from '../../access/access.js';
import type { User } from '../../actions/accounts.js';
import type { Actions } from '../../actions/index.js';
import { type Catalogues, chooseLanguage, LANGUAGES, type MessageValues } from '../wording/catalogues.js';
import { Words } from '../wording/words.js';
import type { Assets } from './assets.js';
import { Cookies } from './cookies.js';
import { csrfToken } from './csrf.js';
import { Fields } from './fields.js';
import { navigation } from './navigation.js';
import { fromSegment, isOwnUrl, type Query, urlOf } from './urls.js';
import type { Frame, Views } from './views.js';

/** The looks that someone can choose. `system` follows their device. */
export const THEMES = ['system', 'light', 'dark'] as const;
const NOTICE_MS = 60_000;

/** What all of one admin's requests share. */
export interface Site {
  readonly platform: Platform;
  readonly actions: Actions;
  readonly views: Views;
  readonly assets: Assets;
  readonly catalogues: Catalogues;
  /** Whether it has its own users, rather than a host's. */
  readonly standalone: boolean;
}

/** A line at the top of the next page: the name of a message under `notice`, and its values. */
export interface Notice {
  name: string;
  values?: MessageValues;
  tone?: 'good' | 'warn';
  /** Further sentences. */
  also?: Pick<Notice, 'name' | 'values'>[];
}

/** What a view gets. `section` names the current link in the side bar, and by default the heading. */
export interface Model {
  section?: string;
  title?: string;
  [name: string]: unknown;
}

/** One request, and the ways to answer it. Who is asking, and about which store, are filled in as they are learnt. */
export class Page {
  readonly cookies: Cookies;
  readonly query: Fields;
  form = new Fields();
  access: Access | undefined;
  /** In the standalone admin, the account behind `access`. */
  user: User | undefined;
  store: Tenant | undefined;

  constructor(
    readonly site: Site,
    readonly ctx: Context,
    /** The admin's path as the browser sees it, with no slash at its end. */
    readonly base: string,
  ) {
    this.cookies = new Cookies(ctx, base);
    this.query = new Fields(ctx.query);
  }

  /** In the visitor's language and the store's zone. */
  get words(): Words {
    const language = chooseLanguage(
      this.cookies.get('language'),
      this.access?.language,
      ...this.ctx.acceptsLanguages(),
    );
    return new Words(this.site.catalogues, language, this.store?.timeZone ?? 'UTC');
  }

  /** Whether htmx is asking, to update a page that is already open. */
  get isUpdate(): boolean {
    return this.ctx.get('HX-Request') === 'true';
  }

  param(name: string): string {
    return fromSegment((this.ctx['params'] as Record<string, string>)[name]!);
  }

  url(segments: readonly string[] = [], query?: Query): string {
    return urlOf(this.base, segments, query);
  }

  /** The address of one of the current store's pages. */
  storeUrl(segments: readonly string[] = [], query?: Query): string {
    return this.url(['stores', this.store!.id, ...segments], query);
  }

  /** Where the form asks to go afterwards, if that is one of our pages. */
  backOr(fallback: string): string {
    const back = this.form.text('back') || this.query.text('back');
    return isOwnUrl(this.base, back) ? back : fallback;
  }

  redirect(url: string, notice?: Notice): void {
    if (notice)
      this.cookies.set('notice', Buffer.from(JSON.stringify(notice)).toString('base64url'), NOTICE_MS);
    this.ctx.status = 303;
    this.ctx.redirect(url);
  }

  render(view: string, model: Model, status = 200): void {
    const frame = this.frame();
    const title = model.title ?? frame.words.t(`nav.${model.section}`);
    const content = this.site.views(view, { ...model, title }, frame);
    const layout = {
      title,
      section: model.section,
      content,
      hasTimes: content.includes('<time'),
      notice: this.takeNotice(),
    };
    this.send(this.site.views('layout', layout, frame), status);
  }

  /** Renders a piece of a page, for htmx. */
  renderPart(view: string, model: object): void {
    this.send(this.site.views(view, model, this.frame()), 200);
  }

  private send(html: string, status: number): void {
    this.ctx.status = status;
    this.ctx.type = 'html';
    this.ctx.body = html;
  }

  private frame(): Frame {
    const { access, base, ctx, site, store, words } = this;
    const homeId = access?.role === 'operator' ? PLATFORM_TENANT_ID : access?.tenantId;
    const storeId = store?.id ?? homeId;
    return {
      words,
      base,
      storeId,
      assetVersion: site.assets.version,
      access,
      store: storeId === PLATFORM_TENANT_ID ? undefined : store,
      isPlatform: storeId === PLATFORM_TENANT_ID,
      isPlatformPage: store?.id === PLATFORM_TENANT_ID,
      isOperator: access?.role === 'operator',
      canChange: access !== undefined && access.role !== 'viewer',
      standalone: site.standalone,
      navigation: access && navigation(base, access, storeId!, site.standalone),
      csrf: csrfToken(this.cookies),
      here: ctx.method === 'POST' ? this.backOr(this.url()) : ctx.originalUrl,
      language: words.language,
      languages: LANGUAGES,
      timeZone: words.timeZone,
      theme: THEMES.find((theme) => theme === this.cookies.get('theme')) ?? 'system',
      themes: THEMES,
    };
  }

  private takeNotice(): { text: string; tone: string } | undefined {
    const cookie = this.cookies.get('notice');
    if (cookie === undefined || this.isUpdate) return undefined;
    this.cookies.set('notice', null);
    try {
      const notice = JSON.parse(Buffer.from(cookie, 'base64url').toString()) as Notice;
      const sentences = [notice, ...(notice.also ?? [])].map(({ name, values }) =>
        this.words.t(`notice.${name}`, values),
      );
      return { text: sentences.join(' '), tone: notice.tone === 'warn' ? 'warn' : 'good' };
    } catch {
      return undefined;
    }
  }
}
