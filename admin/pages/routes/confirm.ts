import type { Confirmation, Counted, Dependant } from '../../actions/counted-jobs.js';
import { labelOf } from '../../actions/jobs.js';
import type { Page } from '../web/page.js';
import type { Query } from '../web/urls.js';
import type { MessageValues } from '../wording/catalogues.js';

/** One request changes jobs for this long, and then offers to go on. Proxies give up after 30 s or so. */
export const BUDGET_MS = 15_000;

/** Up to this many dependants are named one by one, and more by their types. */
const MOST_NAMED = 10;

/** The questions whose answers lose nothing, and so get no red button. */
const HARMLESS = ['retry', 'retryFrom', 'run', 'goOn'];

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
  /** Further sentences. */
  notes?: readonly string[];
  /** A last sentence, and the things that it is about. */
  list?: { text: string; names: readonly string[] } | undefined;
  dependants?: readonly Dependant[];
}

/** Says which other jobs would be cancelled, if any would. */
export function dependantsInWords(
  { words }: Page,
  dependants: readonly Dependant[],
  message = 'confirm.dependants',
) {
  if (dependants.length === 0) return undefined;
  const byType = new Map<string, number>();
  for (const { name } of dependants) byType.set(name, (byType.get(name) ?? 0) + 1);
  const names =
    dependants.length <= MOST_NAMED
      ? dependants.map(({ name, id }) => labelOf({ name, id: String(id) }))
      : [...byType].map(([name, count]) => `${name} × ${words.number(count)}`);
  return { text: words.t(message, { count: dependants.length }), names };
}

/** What to add to a question if there were too many jobs to count. */
export function notesOn({ words }: Page, { isAll, count }: Counted): string[] {
  return isAll ? [] : [words.t('confirm.notAll', { count })];
}

/** The question about counted jobs that the form answers, if any. */
export function confirmationOf({ form }: Page): Confirmation | undefined {
  const question = form.text('question');
  return question ? { question, part: form.count('part') ?? 0 } : undefined;
}

/** Shows a question whose answer is posted to the same address, with `confirmed` set. */
export function ask(page: Page, question: Question): void {
  const { name, values, back, fields = {}, details, notes, list, dependants = [] } = question;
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
    notes,
    list,
    dependants: dependantsInWords(page, dependants),
    isHarmless: HARMLESS.includes(name),
  });
}

/** Asks the question and gives true, unless the form already answers it. */
export function askFirst(page: Page, name: string, values: MessageValues, back: string): boolean {
  if (page.form.text('confirmed')) return false;
  ask(page, { name, values, back });
  return true;
}
