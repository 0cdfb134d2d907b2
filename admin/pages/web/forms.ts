import { createHmac, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import { isLabel } from '../../../platform/support/text.js';
import type { FormKey, SentForm } from '../../actions/sent-forms.js';
import type { KeptAnswer, Notice } from './answer.js';
import type { Page } from './page.js';
import { Refusal } from './refusal.js';
import { enterStore, route } from './route.js';
import { pathOf, withAnswer } from './urls.js';

/** A repeat waits this long after the first sending for its answer. Proxies give up after 30 s or so. */
const LONGEST_WAIT_MS = 25_000;
const POLL_MS = 40;
/** A repeat that comes later than this is no double click, and things may have changed since. */
const DOUBLE_CLICK_MS = 20_000;
const SECRET_SHOWN_MS = 10 * 60_000;
/** Anyone can send a form without logging in, so little of it is kept. */
const LARGEST_STRANGERS_DRAFT = 8000;

type Sent = SentForm<KeptAnswer>;

/**
 * Each page gives its forms a new `once`, so the same fields and files sent to the same address are a repeat. The CSRF token
 * keys the hash, which therefore gives away nothing about a password among the fields.
 */
function keyOfForm({ ctx, cookies, form, uploads }: Page): FormKey {
  const secret = cookies.get('csrf')!;
  const sending = JSON.stringify([
    form.text('once') || randomUUID(),
    ctx.originalUrl,
    form.all(),
    uploads.digests,
    uploads.errors,
  ]);
  return { id: createHmac('sha256', secret).update(sending).digest('base64url'), secret };
}

function ownerOf({ access }: Page): string | undefined {
  return access && JSON.stringify([access.role, access.name, 'tenantId' in access && access.tenantId]);
}

/** The store with whose removal the form's record goes. */
function storeOf(page: Page): string {
  if (page.access?.role !== 'operator') return page.access?.tenantId ?? PLATFORM_TENANT_ID;
  const id = page.param('store');
  return isLabel(id, Infinity) ? id : PLATFORM_TENANT_ID;
}

function sendTo(page: Page, id: string, answer: KeptAnswer, notice = answer.notice): void {
  if (answer.view) return page.redirect(page.url(['answers', id]));
  page.redirect(answer.draft || answer.issued ? withAnswer(answer.url, id) : answer.url, notice);
}

function repeatAnswer(page: Page, id: string, { answer, ageMs }: Sent): void {
  if (answer === undefined) return page.redirect(page.url(['answers', id]));
  for (const change of answer.cookies) page.cookies.set(...change);
  const late: Notice = { name: 'sentBefore', tone: 'warn', also: answer.notice ? [answer.notice] : [] };
  sendTo(page, id, answer, ageMs > DOUBLE_CLICK_MS ? late : answer.notice);
}

/** Answers as the first sending was answered, once it has been. False if there was none. */
async function answerAgain(page: Page, key: FormKey): Promise<boolean> {
  for (;;) {
    const sent = await page.site.actions.sentForms.find<KeptAnswer>(key);
    if (sent === undefined) return false;
    if (sent.answer || sent.ageMs > LONGEST_WAIT_MS) {
      repeatAnswer(page, key.id, sent);
      return true;
    }
    await sleep(POLL_MS);
  }
}

/**
 * Lets `handle` deal with a form, unless any node has been sent it before. Either way the browser is redirected to
 * the first answer, so that reloading and going back send nothing. `handle` must answer, and not throw.
 */
export async function actOnce(page: Page, handle: () => Promise<void>): Promise<void> {
  const { sentForms, logger } = page.site.actions;
  const key = keyOfForm(page);
  if (!(await sentForms.claim(key, storeOf(page), page.form.text('once')))) {
    if (await answerAgain(page, key)) return;
    throw new Refusal('stale_form');
  }
  await handle();
  const answer = { ...page.answer!, cookies: page.cookies.changes, owner: ownerOf(page) };
  try {
    await sentForms.answer(key, answer);
  } catch (err) {
    // The change has been made, so the visitor gets the answer as `handle` left it.
    return logger.error({ err }, 'The answer to a form could not be stored');
  }
  sendTo(page, key.id, answer);
}

/** Deals with a form from someone whose login has ended. What they typed waits for their return to its page. */
export async function keepUntilLogin(page: Page): Promise<void> {
  const { sentForms } = page.site.actions;
  const key = keyOfForm(page);
  // The first sending may be what ended the login.
  if (await answerAgain(page, key)) return;

  const back = page.formPage;
  const typed = page.form.typed();
  if (page.form.text('keep') && JSON.stringify(typed).length <= LARGEST_STRANGERS_DRAFT) {
    // Under an id of its own, since the form has not acted, and may still do so.
    const kept = { ...key, id: randomUUID() };
    await sentForms.claim(kept, PLATFORM_TENANT_ID, '');
    await sentForms.answer(kept, { url: back, draft: { typed }, notice: { name: 'notSaved', tone: 'warn' } });
    page.cookies.set('draft', kept.id);
  }
  if (page.site.standalone) page.redirect(page.url(['login'], { back }), { name: 'expired', tone: 'warn' });
  else page.redirect(page.url(['expired'], { back }));
}

async function findOwn(page: Page, id: string): Promise<Sent | undefined> {
  const secret = page.cookies.get('csrf');
  if (!id || !secret) return undefined;
  const sent = await page.site.actions.sentForms.find<KeptAnswer>({ id, secret });
  const owner = sent?.answer?.owner;
  return owner === undefined || owner === ownerOf(page) ? sent : undefined;
}

const isFor = (page: Page, answer: KeptAnswer) => pathOf(answer.url) === pathOf(page.ctx.originalUrl);

/** Redirects to what was typed into this page before a login ended, if anything was, and says whether it has. */
export async function returnToDraft(page: Page): Promise<boolean> {
  const id = page.cookies.get('draft');
  if (!id || page.isUpdate || !page.access) return false;
  const answer = (await findOwn(page, id))?.answer;
  if (answer && !isFor(page, answer)) return false;
  page.cookies.set('draft', null);
  if (answer) sendTo(page, id, answer);
  return answer !== undefined;
}

/** Gives a page what the answer that its address names has for it. */
export async function takeAnswer(page: Page): Promise<void> {
  const id = page.query.text('answer');
  const sent = await findOwn(page, id);
  if (!sent?.answer || !isFor(page, sent.answer)) return;
  const { draft, issued } = sent.answer;
  // Going back after a good save must not bring back the errors before it.
  if (draft && !sent.followed) page.fillIn(id, draft);
  if (issued && sent.ageMs < SECRET_SHOWN_MS) page.issued = issued;
  else if (issued) page.notice = { name: 'secretGone', tone: 'warn' };
}

async function showAnswer(page: Page): Promise<void> {
  const id = page.param('answer');
  const sent = await findOwn(page, id);
  if (sent === undefined) throw new Refusal('stale_answer');
  if (sent.answer === undefined) throw new Refusal('unanswered');
  const { view, url } = sent.answer;
  if (view === undefined) return sendTo(page, id, sent.answer);
  if (view.storeId !== undefined) await enterStore(page, view.storeId);
  page.show(view, url);
}

function showExpired(page: Page): void {
  page.render('expired', { title: page.words.t('login.expired'), back: page.backOr(page.url()) }, 403);
}

/** The pages that only forms lead to. */
export const formRoutes = [
  route('GET /answers/:answer', 'viewer', showAnswer),
  route('GET /expired', 'anyone', showExpired),
];
