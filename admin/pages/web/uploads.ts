import type { FileReceiver } from '../../actions/files.js';
import { BadMultipart } from '../../http/multipart-parts.js';
import { isMultipart, readMultipart } from '../../http/multipart.js';
import { fileRefusalInWords } from '../wording/file-words.js';
import { isOwnForm } from './csrf.js';
import { Fields, LARGEST_FORM_BYTES, readForm } from './fields.js';
import type { Page } from './page.js';
import { Refusal } from './refusal.js';
import { enterStore, type Route } from './route.js';

/**
 * Gives the page its form, and then calls `answer`. On a route that takes files, those are stored first, if the fields
 * before them show that the form is the visitor's own. Those that `answer` gives to no job are deleted again.
 */
export async function withForm(page: Page, chosen: Route, answer: () => Promise<void>): Promise<void> {
  const { ctx, cookies } = page;
  if (chosen.beforeFiles === undefined || !isMultipart(ctx)) {
    page.form = await readForm(ctx);
    return answer();
  }

  let receiver: FileReceiver | undefined;
  async function receiverFor(fields: object): Promise<FileReceiver | undefined> {
    page.form = new Fields(fields);
    // `answer` turns these away, by the fields so far.
    if (page.access === undefined || !isOwnForm(ctx, cookies, page.form)) return undefined;
    const scope = await enterStore(page, page.param('store'));
    receiver = scope.files.receive();
    await chosen.beforeFiles!(page, scope);
    return receiver;
  }

  try {
    const body = await readMultipart(ctx, { maxFieldBytes: LARGEST_FORM_BYTES, receiverFor, readsOn: true });
    page.form = new Fields(body.fields);
    const { files, digests, refused } = body;
    page.uploads = {
      files,
      digests,
      errors: refused ? { [refused.name]: fileRefusalInWords(page, refused.error) } : {},
    };
    await answer();
  } catch (error) {
    if (!(error instanceof BadMultipart)) throw error;
    throw new Refusal(error.reason === 'too_large' ? 'too_large' : 'bad_request');
  } finally {
    await receiver?.close();
  }
}
