import type { Page } from '../web/page.js';
import type { Query } from '../web/urls.js';
import type { MessageValues } from '../wording/catalogues.js';

/** One request changes jobs for this long, and then offers to go on. Proxies give up after 30 s or so. */
export const BUDGET_MS = 15_000;

/** The questions whose answers lose nothing, and so get no red button. */
const HARMLESS = ['retry', 'run', 'goOn'];

/** A question to put before something that cannot be undone. */
export interface Question {
  /** Names the messages under `confirm` in the catalogues. */
  name: string;
  values: MessageValues;
  /** Where "Go back" leads. It is also sent with the answer. */
  back: string;
  /** What the form is sent again with. */
  fields?: Record<string, Query[string] | readonly string[]>;
  /** Lines that say what it applies to. */
  details?: readonly string[];
}

/** Shows a question whose answer is posted to the same address, with `confirmed` set. */
export function ask(page: Page, { name, values, back, fields = {}, details }: Question): void {
  const say = (part: string) => page.words.t(`confirm.${name}.${part}`, values);
  const hidden = Object.entries({ ...fields, back }).flatMap(([field, value]) =>
    [value ?? []].flat().map((item) => ({ name: field, value: item })),
  );
  const action = page.ctx.originalUrl.split('?', 1)[0];
  page.render('confirm', {
    title: say('title'),
    text: say('text'),
    button: say('button'),
    action,
    back,
    hidden,
    details,
    isHarmless: HARMLESS.includes(name),
  });
}

/** Asks the question and gives true, unless the form already answers it. */
export function askFirst(page: Page, name: string, values: MessageValues, back: string): boolean {
  if (page.form.text('confirmed')) return false;
  ask(page, { name, values, back });
  return true;
}
