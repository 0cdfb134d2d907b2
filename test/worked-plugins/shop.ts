import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { openDemoServices } from '../../plugins/demo-store/open.js';
import { useTestPlatforms } from '../support/test-kit.js';

export const CUSTOMER = { name: 'Customer 1', address: 'customer-1@example.com' };

const TENANTS = [
  { id: 'tea', name: 'Tea Shop', timeZone: 'America/New_York' },
  { id: 'rugs', name: 'Rug Shop', timeZone: 'Europe/Istanbul' },
];
const PRODUCTS = [
  { sku: 'A', name: 'Green tea', cents: 1250 },
  { sku: 'B', name: 'Teapot', cents: 4000 },
];

/** Call this inside a `describe`. It gives a function that makes a folder, which is removed when the test ends. */
export function useFolders() {
  const folders = [];
  afterEach(() => Promise.all(folders.splice(0).map((folder) => rm(folder, { recursive: true }))));
  return async function newFolder() {
    const folder = await mkdtemp(join(tmpdir(), 'storejobs-shop-'));
    folders.push(folder);
    return folder;
  };
}

/**
 * An SMTP server on loopback. It answers each recipient with the next of `refusals`, and then accepts. Its reply to a
 * mail that it has taken waits for the next of `holds`.
 */
async function startSmtp() {
  const mails = [];
  const refusals = [];
  const holds = [];
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    onRcptTo: (_address, _session, done) => done(refusals.shift()),
    onData(stream, { envelope }, done) {
      const to = envelope.rcptTo.map(({ address }) => address);
      void text(stream).then(async (source) => {
        mails.push({ to, source });
        await holds.shift();
        done();
      });
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `smtp://127.0.0.1:${server.server.address().port}`;
  return { url, mails, refusals, holds, close: () => new Promise((closed) => server.close(closed)) };
}

/**
 * Call this inside a `describe`. It gives a function that opens a test platform with the demo store, two shops in
 * it, and a mail server unless `smtp` is false.
 */
export function useShops() {
  const openPlatform = useTestPlatforms();
  const newFolder = useFolders();
  const servers = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

  return async function open({ smtp: wantsSmtp = true, ...options }) {
    const folder = await newFolder();
    const smtp = wantsSmtp ? await startSmtp() : undefined;
    if (smtp) servers.push(smtp);
    let demo;
    const kit = await openPlatform({
      tenants: TENANTS,
      services: async ({ knex }) => ({
        demo: (demo = await openDemoServices(knex, { folder, smtpUrl: smtp?.url })),
      }),
      ...options,
    });
    for (const { id } of TENANTS) {
      await demo.shop.saveSettings(id, { email: `${id}@example.com`, currency: 'USD' });
      await demo.shop.saveProducts(id, PRODUCTS);
    }
    const add = (cartId, { store = kit.store, ...more } = {}) =>
      demo.shop.addToCart(store, { cartId, customer: CUSTOMER, sku: 'A', ...more });
    async function buy(cartId, more = {}) {
      await add(cartId, more);
      return demo.shop.pay(more.store ?? kit.store, cartId);
    }
    return { kit, ...demo, folder, ...smtp, add, buy, rugs: kit.platform.forTenant('rugs') };
  };
}
