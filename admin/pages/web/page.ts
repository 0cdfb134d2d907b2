import { randomUUID } from 'node:crypto';
import type { Context } from 'koa';
import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import type { Platform } from '../../../platform/host/platform.js';
import type { Access } from '../../access/access.js';
import type { User } from '../../actions/accounts.js';
import type { Actions } from '../../actions/index.js';
import type { Multipart } from '../../http/multipart.js';
import { type Catalogues, chooseLanguage, LANGUAGES } from '../wording/catalogues.js';
import { Words } from '../wording/words.js';
import type { Answer, Draft, Issued, Notice, View } from './answer.js';
import type { Assets } from './assets.js';
import { Cookies } from './cookies.js';
import { csrfToken } from './csrf.js';
import { Fields } from './fields.js';
import { navigation } from './navigation.js';
import { fromSegment, isOwnUrl, pathOf, type Query, urlOf, withAnswer } from './urls.js';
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

export type { Notice };

/** The files that came with a form, by the names of their inputs. They last until the request has been answered. */
export interface Uploads extends Pick<Multipart, 'files' | 'digests'> {
  /** Why a file was not taken, in the visitor's words. The form must then be refused. */
  readonly errors: Record<string, string>;
}

/** What a view gets. `section` names the current link in the side bar, and by default the heading. */
export interface Model {
  section?: string;
  title?: string;
  /** Whether a browser without scripts loads the page again every few seconds. */
  reloads?: boolean;
  [name: string]: unknown;
}

/** One request, and the ways to answer it. Who is asking, and about which store, are filled in as they are learnt. */
export class Page {
  readonly cookies: Cookies;
  readonly query: Fields;
  form = new Fields();
  uploads: Uploads = { files: {}, digests: {}, errors: {} };
  access: Access | undefined;
  /** In the standalone admin, the account behind `access`. */
  user: User | undefined;
  store: Tenant | undefined;
  /** How the request has been answered. */
  answer: Answer | undefined;
  /** What a form on this page was sent with, if it is to be filled in again. */
  typed: Fields | undefined;
  errors: NonNullable<Draft['errors']> = {};
  issued: Issued | undefined;
  notice: Notice | undefined;
  private status = 200;
  private once: string = randomUUID();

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
    return fromSegment((this.ctx['params'] as Record<string, string>)[name] ?? '');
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

  /** The page that the form was on. */
  get formPage(): string {
    const referrer = this.ctx.get('Referer').replace(/^https?:\/\/[^/]+/, '');
    return this.backOr(isOwnUrl(this.base, referrer) ? withAnswer(referrer) : this.url());
  }

  /** If another of a form's buttons leads back to its page, what was typed into the form goes along. */
  redirect(url: string, notice?: Notice): void {
    const ownAction = this.form.text('keep');
    const keeps = ownAction && ownAction !== pathOf(this.ctx.originalUrl) && url === this.formPage;
    this.answer = { url, notice, draft: keeps ? { typed: this.form.typed() } : undefined };
    if (notice)
      this.cookies.set('notice', Buffer.from(JSON.stringify(notice)).toString('base64url'), NOTICE_MS);
    this.ctx.status = 303;
    this.ctx.redirect(url);
  }

  /** Leads back to the form at `url`, with what was typed and what is wrong with it. */
  reopen(url: string, errors: Draft['errors'] = {}, status = 422): void {
    this.redirect(url);
    this.answer = { url, draft: { typed: this.form.typed(), errors, status } };
  }

  /** Leads to a page that shows a new password or token. */
  reveal(url: string, issued: Issued): void {
    // This is what the visitor gets if the answer cannot be stored, since the secret would then be lost.
    this.render('issued', { title: this.words.t('layout.done'), issued, back: url });
    this.answer = { url, issued };
  }

  /** Takes on the draft that the answer with this id holds. */
  fillIn(answerId: string, { typed, errors = {}, status = 200 }: Draft): void {
    this.typed = new Fields(typed);
    this.errors = errors;
    this.status = status;
    // So sending any form on the page says which draft it replaces.
    this.once = answerId;
  }

  render(name: string, model: Model, status = this.status): void {
    const frame = this.frame();
    const title = model.title ?? frame.words.t(`nav.${model.section}`);
    const content = this.site.views(name, { errors: this.errors, ...model, title }, frame);
    const { section, reloads } = model;
    const view = { title, section, reloads, content, status, storeId: this.store?.id };
    this.answer = { url: this.here, view };
    this.show(view, this.here, frame);
  }

  /** Puts a view in the layout, whose own forms lead back to `here`. */
  show(view: View, here: string, frame = this.frame()): void {
    const notice = this.takeNotice();
    const layout = { ...view, hasTimes: view.content.includes('<time'), notice, issued: this.issued };
    this.send(this.site.views('layout', layout, { ...frame, here }), view.status);
  }

  /** Renders a piece of a page, for htmx. */
  renderPart(view: string, model: object): void {
    this.send(this.site.views(view, model, this.frame()), 200);
  }

  private get here(): string {
    return this.ctx.method === 'POST' ? this.formPage : withAnswer(this.ctx.originalUrl);
  }

  private send(html: string, status: number): void {
    this.ctx.status = status;
    this.ctx.type = 'html';
    this.ctx.body = html;
  }

  private frame(): Frame {
    const { access, base, site, store, words } = this;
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
      once: this.once,
      here: this.here,
      language: words.language,
      languages: LANGUAGES,
      timeZone: words.timeZone,
      theme: THEMES.find((theme) => theme === this.cookies.get('theme')) ?? 'system',
      themes: THEMES,
    };
  }

  private takeNotice(): { text: string; tone: string } | undefined {
    const cookie = this.isUpdate ? undefined : this.cookies.get('notice');
    if (cookie !== undefined) this.cookies.set('notice', null);
    const say = ({ name, values, also = [] }: Notice): string =>
      [this.words.t(`notice.${name}`, values), ...also.map(say)].join(' ');
    try {
      const notice = cookie
        ? (JSON.parse(Buffer.from(cookie, 'base64url').toString()) as Notice)
        : this.notice;
      return notice && { text: say(notice), tone: notice.tone === 'warn' ? 'warn' : 'good' };
    } catch {
      return undefined;
    }
  }
}
