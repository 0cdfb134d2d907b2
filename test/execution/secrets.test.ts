import assert from 'node:assert/strict';
import { runJob } from '../../platform/testing/index.js';
import { ACME_VIEWER, visitAs } from '../support/admin.js';
import { defineJob, inState, usePlatforms } from '../support/platform.js';

const KEY = 'sk_9f Q7/x+4eC39H';
const SAID = '•••• key=•••• Basic dT••••, ••••…';

function say(key) {
  const [form, basic] = [new URLSearchParams({ key }).toString(), Buffer.from(`u:${key}`).toString('base64')];
  return `${key} ${form} Basic ${basic}, ${key.slice(0, 10)}…`;
}

/** A job that takes its secret out of its data, and then repeats it wherever it can. */
function talker(more = {}) {
  const execute = async ({ data, log, progress, eventLog }) => {
    const text = say(data.key);
    delete data.key;
    log(text);
    progress(1, 2, text);
    await eventLog.write(text, { category: text });
    if (data.returns) return { text };
    const named = (error) => Object.assign(error, { name: text, code: text });
    throw named(new Error(text, { cause: named(new Error(text)) }));
  };
  return defineJob(execute, { secretFields: ['key'], retry: { maxAttempts: 1 }, ...more });
}

function assertMasked({ name, message, code, stack, causes }) {
  const said = { name: SAID, message: SAID, code: SAID };
  assert.deepEqual([{ name, message, code }, ...causes], [said, said]);
  assert.doesNotMatch(stack, /sk_9f/);
}

describe("a job's secrets", () => {
  const open = usePlatforms();

  for (const [size, padding] of Object.entries({ small: '', large: 'x'.repeat(12_000) })) {
    it(`are masked before anything that it says is stored or logged, with ${size} data`, async () => {
      const job = talker();
      const { jobs, eventLog, logger } = await open({ plugins: [job], start: true });
      const failed = await inState(jobs, await jobs.schedule(job, { key: KEY, padding }), 'failed');
      const [line] = await eventLog.list();
      assert.deepEqual(
        [line.message, line.category, failed.error, failed.logs[0].message, failed.progress.message],
        Array(5).fill(SAID),
      );
      assertMasked(failed.errors[0]);
      assertMasked(logger.lines.find(({ message }) => message === 'A job failed').error);
    });
  }

  it('are masked alike in the test kit', async () => {
    const { logs, progress, eventLog, storedError } = await runJob(talker(), { key: KEY });
    assert.deepEqual(
      [logs[0], progress[0].message, eventLog[0].message, eventLog[0].category],
      Array(4).fill(SAID),
    );
    assertMasked(storedError);
  });

  it("include those of the event's other subscribers", async () => {
    const subscriptions = [{ topic: 'paid' }];
    const plugins = [talker({ subscriptions, secretFields: [] }), talker({ subscriptions })];
    const { jobs, events, eventLog } = await open({ plugins, start: true });
    for (const id of await events.publish('paid', { key: KEY })) await inState(jobs, id, 'failed');
    assert.deepEqual(
      (await eventLog.list()).map(({ message }) => message),
      [SAID, SAID],
    );
  });

  it('stay in a stored result, and are masked where it is shown', async () => {
    const job = talker();
    const { platform, jobs } = await open({ plugins: [job], start: true });
    const { id, result } = await inState(
      jobs,
      await jobs.schedule(job, { key: KEY, returns: 'y' }),
      'succeeded',
    );
    assert.deepEqual(result, { text: say(KEY) });
    const { says } = await visitAs(platform, ACME_VIEWER).get(`/stores/acme/jobs/${id}`);
    assert.ok(says.includes(`"text": "${SAID}"`), says);
  });

  it('are masked in a job and its list if they became secret after it failed', async () => {
    const job = talker({ secretFields: [] });
    const { database, jobs } = await open({ plugins: [job], start: true });
    const { id } = await inState(jobs, await jobs.schedule(job, { key: KEY }), 'failed');
    const { platform } = await open({ database, plugins: [{ ...job, secretFields: ['key'] }] });
    for (const path of [`/jobs/${id}`, '/jobs']) {
      const { says } = await visitAs(platform, ACME_VIEWER).get(`/stores/acme${path}`);
      assert.ok(says.includes(SAID) && !says.includes('sk_9f'), says);
    }
  });

  it("can be masked by the host's middleware", async () => {
    const job = talker();
    const middleware = [{ execute: async ({ mask }, next) => mask((await next()).text) }];
    const { jobs } = await open({ plugins: [job], middleware, start: true });
    assert.equal(await jobs.request(job, { key: KEY, returns: 'y' }), SAID);
  });
});
