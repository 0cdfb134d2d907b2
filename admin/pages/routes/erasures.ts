import type { Erasure, ErasureCounts, ErasurePreview } from '../../../platform/contract/erasure.js';
import { endsWithin } from '../../../platform/support/time.js';
import { InvalidValues, MOST_VALUES, SHORTEST_VALUE, valuesInLines } from '../../actions/erasures.js';
import type { Page } from '../web/page.js';
import { type Scope, storeOnlyRoute } from '../web/route.js';
import { countsInWords, erasedInWords, FOUND_KINDS } from '../wording/erasure-words.js';
import { ask } from './confirm.js';

/** A small erasure is shown as done, instead of as just begun. */
const QUICK_MS = 1000;

/** An erasure that has left something is over, but the customer may not be gone. */
function badgeOf({ state, left, unsure }: Erasure) {
  if (state === 'running') return { tone: 'info', word: state };
  return left + unsure > 0 ? { tone: 'warn', word: 'partly' } : { tone: 'good', word: state };
}

async function listErasures(page: Page, scope: Scope): Promise<void> {
  const erasures = (await scope.erasures.list()).map((erasure) => {
    const isDone = erasure.state === 'done';
    return { ...erasure, badge: badgeOf(erasure), found: isDone ? erasedInWords(page.words, erasure) : '' };
  });
  page.render('erasures', { section: 'erasures', erasures, typed: page.typed?.whole('values') });
}

async function showErasure(page: Page, scope: Scope): Promise<void> {
  const erasure = await scope.erasures.get(page.param('erasure'));
  const kinds = ['jobs', 'cancelled', ...FOUND_KINDS.slice(1)] as const;
  page.render('erasure', {
    section: 'erasures',
    title: page.words.t('erasures.one'),
    erasure,
    badge: badgeOf(erasure),
    isDone: erasure.state === 'done',
    counts: kinds.map((kind) => ({ kind, count: erasure[kind] })),
  });
}

function previewInWords({ words }: Page, counts: ErasureCounts): string[] {
  const found = countsInWords(words, counts, FOUND_KINDS);
  const notes = [
    found.length > 0 && words.t('erasures.found', { list: words.list(found) }),
    counts.cancelled > 0 && words.t('erasures.cancels', { count: counts.cancelled }),
    counts.files + counts.schedules > 0 && words.t('erasures.removes'),
    counts.left > 0 && words.t('erasures.leaves', { count: counts.left }),
  ].filter((note) => note !== false);
  return notes.length + counts.unsure > 0 ? notes : [words.t('erasures.foundNothing')];
}

function unsureInWords({ words }: Page, { unsure, unsureKeys }: ErasurePreview) {
  if (unsure === 0) return undefined;
  const more = unsure - unsureKeys.length;
  const names = more > 0 ? [...unsureKeys, words.t('erasures.moreKeys', { count: more })] : unsureKeys;
  return { text: words.t('erasures.leavesKeys', { count: unsure }), names };
}

/** The values travel only in the bodies of forms, so that no address, history or access log has them. */
async function erase(page: Page, scope: Scope): Promise<void> {
  const url = page.storeUrl(['erasures']);
  const typed = page.form.whole('values');
  const values = valuesInLines(typed);
  try {
    if (!page.form.text('confirmed')) {
      const preview = await scope.erasures.preview({ values });
      return ask(page, {
        name: 'erase',
        values: {},
        back: url,
        fields: { values: typed },
        details: values,
        notes: previewInWords(page, preview),
        list: unsureInWords(page, preview),
      });
    }
    const { erasure, carryOut } = await scope.erasures.store({ values });
    await endsWithin(carryOut().settled(), QUICK_MS);
    page.redirect(page.storeUrl(['erasures', erasure.id]));
  } catch (error) {
    if (!(error instanceof InvalidValues)) throw error;
    const limits = { place: error.place, most: MOST_VALUES, shortest: SHORTEST_VALUE };
    page.reopen(url, { values: page.words.t(`erasures.problem.${error.problem}`, limits) });
  }
}

/** Erasing a customer, and following how far that is. */
export const erasureRoutes = [
  storeOnlyRoute('GET /erasures', 'admin', listErasures),
  storeOnlyRoute('GET /erasures/:erasure', 'admin', showErasure),
  storeOnlyRoute('POST /erasures', 'admin', erase),
];
