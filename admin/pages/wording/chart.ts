import type { ChartRange, RunBar } from '../../actions/reports.js';
import type { Words } from './words.js';

/** `labelled` picks the bars that get a label, by the time on the clock at which they start. */
const LOOKS = {
  hour: { labelled: /:(00|15|30|45)$/, label: 'clock', name: 'clock' },
  day: { labelled: /^(00|06|12|18):00/, label: 'clock', name: 'clock' },
  week: { labelled: /./, label: 'weekday', name: 'date' },
} as const;

/** In hundredths of the height. One failure among thousands of runs must still be seen. */
const THINNEST_BAR = 1.5;
const BAR_SHARE = 0.68;

const percent = (value: number) => `${value.toFixed(2)}%`;

/** A round number, at least `most`, whose half is whole. */
function topOfScale(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most && top % 2 === 0)!;
}

/** Lays out a chart of runs in percentages, so that it is drawn without a script and fits any width. */
export function drawChart(words: Words, runs: readonly RunBar[], range: ChartRange) {
  const look = LOOKS[range];
  const top = topOfScale(Math.max(1, ...runs.map((bar) => bar.succeeded + bar.failed)));
  const heightOf = (count: number) => (count === 0 ? 0 : Math.max((count / top) * 100, THINNEST_BAR));
  const slot = 100 / runs.length;
  const succeeded = runs.reduce((sum, bar) => sum + bar.succeeded, 0);
  const failed = runs.reduce((sum, bar) => sum + bar.failed, 0);

  const bars = runs.map((bar, index) => {
    const [good, bad] = [heightOf(bar.succeeded), heightOf(bar.failed)];
    const clock = words.format(bar.startsAt, 'clock');
    const name = words.format(bar.startsAt, look.name);
    return {
      x: percent((index + (1 - BAR_SHARE) / 2) * slot),
      middle: percent((index + 0.5) * slot),
      good: { y: percent(100 - good - bad), height: percent(good) },
      bad: { y: percent(100 - bad), height: percent(bad) },
      label: look.labelled.test(clock) ? words.format(bar.startsAt, look.label) : undefined,
      tip: words.t('chart.bar', {
        when: range === 'week' && index === 0 ? words.t('chart.dayFrom', { day: name, clock }) : name,
        succeeded: bar.succeeded,
        failed: bar.failed,
      }),
    };
  });
  return {
    bars,
    barWidth: percent(slot * BAR_SHARE),
    scale: [top, top / 2, 0].map((value) => words.t('format.compact', { value })),
    succeeded,
    failed,
    isEmpty: succeeded + failed === 0,
  };
}
