import { ACME_ADMIN, addUser } from '../support/admin.js';
import { logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { batchInState, defineJob, gate, inState, usePlatforms } from '../support/platform.js';

describe('an open page', function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const open = usePlatforms();
  let server;
  afterEach(() => server?.close());

  it('follows what runs after an event, or a job or a batch that has ended, and shows that a job has been deleted', async () => {
    const { opened, open: release } = gate();
    const [quick, slow] = [
      defineJob(),
      defineJob(() => opened, { name: 'Afterwards', subscriptions: [{ topic: 'paid' }] }),
    ];
    const { platform, jobs, events } = await open({ plugins: [quick, slow], start: true });
    const [after, doomed] = await jobs.scheduleMany(quick, [{}, {}]);
    const afterBatch = await jobs.batch((members) => members.schedule(quick));
    const children = [
      await jobs.schedule(slow, {}, { after }),
      await jobs.schedule(slow, {}, { afterBatch }),
    ];
    await batchInState(jobs, afterBatch, 'succeeded');
    await inState(jobs, doomed, 'succeeded');
    for (const id of children) await inState(jobs, id, 'processing');

    await addUser(platform, ACME_ADMIN);
    server = await serveAdmin(platform);
    const page = await newPage();
    await logInAt(page, server.url, ACME_ADMIN.name);
    await page.clock.install();
    const visit = (path) => page.goto(`${server.url}/stores/acme/${path}`);
    const comesToShow = async (locator) => {
      await page.clock.fastForward(5000);
      await locator.waitFor();
    };

    const child = page.getByRole('row', { name: /Afterwards/ });
    await visit(`jobs/${after}`);
    await child.getByText('Processing').waitFor();
    await jobs.cancel(children[0]);
    release();
    await inState(jobs, children[0], 'cancelled');
    await comesToShow(child.getByText('Cancelled'));

    await inState(jobs, children[1], 'succeeded');
    await visit(`batches/${afterBatch}`);
    await inState(jobs, await jobs.schedule(quick, { step: 'last' }, { afterBatch }), 'succeeded');
    await comesToShow(page.getByRole('row', { name: /Succeeded.*last/ }));

    const [caused] = await events.publish('paid');
    await visit(`events/${(await inState(jobs, caused, 'succeeded')).eventId}`);
    await jobs.delete(caused);
    await comesToShow(page.getByText('One job has been deleted'));

    await visit(`jobs/${doomed}`);
    await jobs.delete(doomed);
    await comesToShow(page.getByText('It may have been deleted'));
  });
});
