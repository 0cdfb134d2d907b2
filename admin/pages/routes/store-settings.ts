import { isBlank, tidy, wholeNumber } from '../../../platform/calendar/typed-text.js';
import type { Page } from '../web/page.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

const HIGHEST_CAP = 1_000_000;
const HIGHEST_WEIGHT = 100;

function showSettings(page: Page, { store }: Scope, refused?: { typed: object; errors: object }): void {
  const typed = { maxConcurrency: store.maxConcurrency, weight: store.weight };
  page.render('settings', { section: 'settings', typed, ...refused }, refused && 422);
}

/** A whole number from 1 to `most`, perhaps typed with separators between its thousands. */
function readCount(typed: string, most: number): number | undefined {
  const count = wholeNumber(tidy(typed).replace(/(?<=\d)[, ](?=\d{3}\b)/g, ''));
  return count !== undefined && count >= 1 && count <= most ? count : undefined;
}

async function saveLimits(page: Page, scope: Scope): Promise<void> {
  const { store } = scope;
  const typed = { maxConcurrency: page.form.text('maxConcurrency'), weight: page.form.text('weight') };
  const maxConcurrency = isBlank(typed.maxConcurrency) ? null : readCount(typed.maxConcurrency, HIGHEST_CAP);
  const weight = readCount(typed.weight, HIGHEST_WEIGHT);
  if (maxConcurrency === undefined || weight === undefined) {
    const errors = {
      maxConcurrency:
        maxConcurrency === undefined && page.words.t('settings.capInvalid', { most: HIGHEST_CAP }),
      weight: weight === undefined && page.words.t('settings.weightInvalid', { most: HIGHEST_WEIGHT }),
    };
    return showSettings(page, scope, { typed, errors });
  }
  await scope.settings.setLimits({ maxConcurrency, weight });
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
