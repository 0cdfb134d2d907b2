import { isBlank, tidy, wholeNumber } from '../../../platform/calendar/typed-text.js';
import { type Limits, LimitsChanged } from '../../actions/store-settings.js';
import type { Fields } from '../web/fields.js';
import type { Page } from '../web/page.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

const HIGHEST_CAP = 1_000_000;
const HIGHEST_WEIGHT = 100;

const typedLimits = (fields: Fields) => ({
  maxConcurrency: fields.text('maxConcurrency'),
  weight: fields.text('weight'),
});

/** The limits that the form's page showed. */
function seenLimits(fields: Fields): Limits | undefined {
  const weight = fields.count('seenWeight');
  return weight === undefined ? undefined : { weight, maxConcurrency: fields.count('seenCap') ?? null };
}

function showSettings(page: Page, { store }: Scope): void {
  const { typed } = page;
  const seen = (typed && seenLimits(typed)) ?? store;
  page.render('settings', { section: 'settings', typed: typed ? typedLimits(typed) : store, seen });
}

/** Shows the other person's limits, with only the visitor's own edits on top, to be saved again. */
function reopenOver(page: Page, current: Limits, wanted: Limits, seen: Limits): void {
  const { words } = page;
  const textOf = (name: keyof Limits) =>
    wanted[name] === seen[name] ? String(current[name] ?? '') : page.form.text(name);
  page.form = page.form.with({
    maxConcurrency: textOf('maxConcurrency'),
    weight: textOf('weight'),
    seenCap: String(current.maxConcurrency ?? ''),
    seenWeight: String(current.weight),
  });
  const cap =
    current.maxConcurrency === null ? words.t('settings.noCap') : words.number(current.maxConcurrency);
  const conflict = words.t('settings.conflict', { cap, weight: current.weight });
  page.reopen(page.storeUrl(['settings']), { conflict }, 409);
}

/** A whole number from 1 to `most`, perhaps typed with separators between its thousands. */
function readCount(typed: string, most: number): number | undefined {
  const count = wholeNumber(tidy(typed).replace(/(?<=\d)[, ](?=\d{3}\b)/g, ''));
  return count !== undefined && count >= 1 && count <= most ? count : undefined;
}

async function saveLimits(page: Page, scope: Scope): Promise<void> {
  const { store } = scope;
  const typed = typedLimits(page.form);
  const maxConcurrency = isBlank(typed.maxConcurrency) ? null : readCount(typed.maxConcurrency, HIGHEST_CAP);
  const weight = readCount(typed.weight, HIGHEST_WEIGHT);
  if (maxConcurrency === undefined || weight === undefined) {
    const errors = {
      maxConcurrency:
        maxConcurrency === undefined && page.words.t('settings.capInvalid', { most: HIGHEST_CAP }),
      weight: weight === undefined && page.words.t('settings.weightInvalid', { most: HIGHEST_WEIGHT }),
    };
    return page.reopen(page.storeUrl(['settings']), errors);
  }
  const [wanted, seen] = [{ maxConcurrency, weight }, seenLimits(page.form)];
  try {
    await scope.settings.setLimits(wanted, seen);
  } catch (error) {
    if (!(error instanceof LimitsChanged)) throw error;
    return reopenOver(page, error.current, wanted, seen!);
  }
  page.redirect(page.storeUrl(['settings']), { name: 'store.limits', values: { name: store.name } });
}

async function setSuspended(
  page: Page,
  { store, settings }: Scope,
  action: 'suspend' | 'resume',
): Promise<void> {
  const back = page.storeUrl(['settings']);
  const values = { name: store.name };
  if (action === 'suspend' && !store.suspended && askFirst(page, 'suspend', values, back)) return;
  await settings[action]();
  page.redirect(back, { name: `store.${action}`, values });
}

/** What only an operator can change about a store. */
export const storeSettingsRoutes = [
  storeOnlyRoute('GET /settings', 'operator', showSettings),
  storeOnlyRoute('POST /settings', 'operator', saveLimits),
  storeOnlyRoute('POST /suspend', 'operator', (page, scope) => setSuspended(page, scope, 'suspend')),
  storeOnlyRoute('POST /resume', 'operator', (page, scope) => setSuspended(page, scope, 'resume')),
];
