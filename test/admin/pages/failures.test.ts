import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ACME_ADMIN, listedJobs, unescapeHtml, visitAs } from '../../support/admin.js';
import { defineJob, inState, usePlatforms } from '../../support/platform.js';

const FAILURES = '/stores/acme/failures';
const PROSE = 'We are sorry, and are looking into it. '.repeat(30);

/** Each makes the messages of one cause, from a number and a text that differ from job to job. */
const CAUSES = [
  (n) => `The supplier answered 401 for order SO-${n}`,
  (n) => `The supplier answered 503 for order SO-${n}`,
  (n) => `The supplier answered 418 for order SO-${n}`,
  (n) => `Supplier: 401 (order ${n})`,
  (n) => `Supplier: 503 (order ${n})`,
  (n, text) => `The supplier answered 503: request r${n}${text} failed. ${PROSE}`,
  (n, text) => `The supplier answered 502: <!DOCTYPE html><title>${text}</title>${PROSE}${n}`,
  (n, text) => `The supplier answered 500\n${text} ${PROSE} ${n}`,
  (n, text) => `Refused: {"status":401,"trace":"${text}","id":${n}}`,
  (n, text) => `Refused: {"status":503,"trace":"${text}","id":${n}}`,
  (n, text) => `HTTP 400 {"error":"out_of_stock","product":"${text}"}`,
  (n, text) => `HTTP 400 {"error":"bad_address","product":"${text}"}`,
  (n) => `{"message":"Too many requests","id":${n}}`,
  (n) => `{"message":"No such account","id":${n}}`,
  (n, text) => `550 5.1.1 <${text}@example.com>: Recipient address rejected q${n}`,
  (n, text) => `450 4.1.1 <${text}@example.com>: Recipient address rejected q${n}`,
  (n) => `Row ${n} has no price`,
  (n) => `Timed out after ${n} ms`,
  (n, text) => `No product is called "${text} ${text}"`,
  (n) => `供应商返回401，订单 SO-${n}`,
  (n) => `供应商返回503，订单 SO-${n}`,
];

describe('the page of failures', () => {
  const open = usePlatforms();
  const failing = (more) =>
    defineJob(
      ({ data }) => Promise.reject(Object.assign(new Error(data.error), { retryable: !data.final })),
      {
        name: 'Sync',
        retry: { delayMs: 3_600_000 },
        ...more,
      },
    );

  it('shows jobs that are retrying beside those that have given up, and lists both', async () => {
    const sync = failing({});
    const { platform, jobs } = await open({ plugins: [sync], start: true });
    const owner = visitAs(platform, ACME_ADMIN);
    const fail = async (error, final = '') =>
      (await inState(jobs, await jobs.schedule(sync, { error, final }), final ? 'failed' : 'scheduled')).id;
    const outage = [await fail('Answered 503 for SO-1'), await fail('Answered 503 for SO-2')];
    const retrying = await owner.get(FAILURES);
    assert.match(retrying.says, /Failed Retrying .*Sync Answered 503 for SO-2 0 2 /);
    assert.doesNotMatch(retrying.says, /Retry all/);

    outage.push(await fail('Answered 503 for SO-3', 'yes'));
    const refused = await fail('Answered 401 for SO-4');
    await jobs.schedule(sync, {}, { delayMs: 60_000 });
    const page = await owner.get(FAILURES);
    assert.match(page.says, /503 for SO-3 1 2 .*Retry all.*401 for SO-4 0 1 /);
    const link = unescapeHtml(/href="[^"]*(\/stores\/acme\/jobs\?[^"]*cause[^"]*)"/.exec(page.text)[1]);
    assert.deepEqual(listedJobs(await owner.get(link)).sort(), outage.sort());

    await jobs.cancel(refused);
    assert.doesNotMatch((await owner.get(FAILURES)).says, /401/);
  });

  it('takes messages for one cause whatever their ids and replies, and keeps statuses apart', async () => {
    const { sql } = await open();
    const particulars = fc.sample(
      fc.tuple(
        fc.oneof(fc.nat(), fc.integer({ min: 400, max: 560 })),
        fc.stringMatching(/^[a-z]{1,150}$/, { size: 'max' }),
      ),
      { seed: 16, numRuns: 100 },
    );
    const owners = new Map();
    for (const make of CAUSES) {
      const causes = await sql(
        'SELECT storejobs.cause_of(message) AS cause, min(message) AS message FROM unnest(?::text[]) message GROUP BY 1',
        [particulars.map(([n, text]) => make(n, text))],
      );
      assert.deepEqual(causes.slice(1), [], `Split off from: ${causes[0].message}`);
      assert.equal(owners.get(causes[0].cause), undefined, `Merged with: ${causes[0].message}`);
      owners.set(causes[0].cause, causes[0].message);
    }
  });

  for (const [kind, final, padding] of [
    ['failed job', 'yes', ''],
    ['retrying job with large data', '', 'x'.repeat(50_000)],
  ]) {
    it(`masks, as the overview does, the error of a ${kind} from before a field became secret`, async () => {
      const sync = failing({});
      const { platform, database, jobs } = await open({ plugins: [sync], start: true });
      const data = { error: 'The key swordfish was refused', key: 'swordfish', final, padding };
      await inState(jobs, await jobs.schedule(sync, data), final ? 'failed' : 'scheduled');
      await platform.stop();

      const next = await open({ database, plugins: [{ ...sync, secretFields: ['key'] }], start: true });
      for (const path of [FAILURES, '/stores/acme']) {
        const { says, text } = await visitAs(next.platform, ACME_ADMIN).get(path);
        assert.match(says, /The key •••• was refused/);
        assert.doesNotMatch(text, /swordfish/);
      }
    });
  }
});
