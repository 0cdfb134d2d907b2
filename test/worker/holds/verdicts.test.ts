import assert from 'node:assert/strict';
import fc from 'fast-check';
import { verdictsOf } from '../../../platform/worker/settle.js';

describe('the verdicts that are written', () => {
  const entry = fc.record({
    tenant: fc.integer({ min: 1, max: 2 }),
    integration: fc.integer({ min: 1, max: 2 }),
    kind: fc.constantFrom('worked', 'failed'),
    isProbe: fc.boolean(),
  });

  /** One integration's verdicts, with each run of successes as one. */
  const storyOf = (verdicts, tenant, integration) =>
    verdicts
      .filter((each) => each.tenant === tenant && each.integration === integration)
      .map(({ kind, job }) => (kind === 'worked' ? 'w' : `${job},`))
      .join('')
      .replace(/w+/g, 'w');

  it('keep every probe, every failure and a success between each two that had one', () => {
    const property = fc.property(fc.array(entry, { maxLength: 30 }), (entries) => {
      const all = entries.map((each, job) => ({ ...each, job }));
      const written = verdictsOf(
        all.map(({ tenant, integration, job, kind, isProbe }) => ({
          attempt: { tenant, id: job },
          lane: { integration },
          verdict: { kind },
          isProbe,
        })),
      );
      for (const { tenant, integration, job, isProbe } of all) {
        assert.equal(storyOf(written, tenant, integration), storyOf(all, tenant, integration));
        if (isProbe) assert.ok(written.some((each) => each.job === job));
      }
    });
    fc.assert(property, { seed: 1 });
  });
});
