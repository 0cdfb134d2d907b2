import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { defineJob, usePlatforms } from '../support/platform.js';

const RULES = readFileSync(new URL('../../docs/alerts.yml', import.meta.url), 'utf8');

describe("the manual's alert rules", () => {
  const open = usePlatforms();

  it('name only series that a process gives before anything has gone wrong', async () => {
    const { platform } = await open({ plugins: [defineJob()] });
    const series = (await platform.metrics()).split('\n');
    const selectors = [...RULES.matchAll(/(storejobs_\w+)(?:\{(\w+)=~?"(.*?)"\})?/g)];
    assert.ok(selectors.length > 5);
    for (const [, name, label, values] of selectors) {
      for (const wanted of label ? values.split('|').map((value) => `${label}="${value}"`) : ['']) {
        const isGiven = series.some((line) => line.split(/[{ ]/)[0] === name && line.includes(wanted));
        assert.ok(isGiven, `There is no ${name} ${wanted}`);
      }
    }
  });
});
