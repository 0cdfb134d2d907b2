import assert from 'node:assert/strict';
import { once } from 'node:events';
import { SMTPServer } from 'smtp-server';
import { createMailer } from '../../plugins/demo-store/mailer.js';
import { CUSTOMER } from './shop.js';

const MAIL = {
  id: '1',
  from: { name: 'Shop', address: 'shop@example.com' },
  to: CUSTOMER,
  subject: 'Hello',
  text: '',
};

/** Where a server refuses, with what, and whether that is the end of the mail. */
const REFUSALS = [
  ['connect', '554 No service for this client', false],
  ['sender', '530 5.7.0 Authentication required', false],
  ['recipient', '530 Must issue a STARTTLS command first', false],
  ['recipient', '554 5.7.1 Client host rejected', false],
  ['recipient', '554 No service for this client', false],
  ['recipient', '550 Relaying denied', false],
  ['recipient', '550 5.1.8 Domain does not exist', false],
  ['message', '530 Authentication required', false],
  ['message', '550 5.4.5 Daily quota used up', false],
  ['recipient', '550 5.1.1 <relay@example.com>: no such user', true],
  ['recipient', '553 <sender@example.com> is not a mailbox', true],
  ['message', '552 Too large', true],
  ['message', '554 5.6.0 Malformed message', true],
] as const;

describe("the demo store's mailer", () => {
  it("gives up only on a refusal of the recipient or the message, not on one of the store's own connection", async () => {
    async function isFinal([stage, reply]: (typeof REFUSALS)[number]) {
      const refusal = Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) });
      const at = (here) => (here === stage ? refusal : null);
      const server = new SMTPServer({
        disabledCommands: ['AUTH', 'STARTTLS'],
        disableReverseLookup: true,
        onConnect: (_session, done) => done(at('connect')),
        onMailFrom: (_address, _session, done) => done(at('sender')),
        onRcptTo: (_address, _session, done) => done(at('recipient')),
        onData: (stream, _session, done) => void stream.resume().on('end', () => done(at('message'))),
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const mailer = createMailer({
        smtpUrl: `smtp://127.0.0.1:${server.server.address().port}`,
        folder: '',
      });
      const error = await mailer.send(MAIL).catch((thrown) => thrown);
      await new Promise((closed) => server.close(closed));
      assert.ok(error.message.includes(reply), error.message);
      return [stage, reply, error.retryable === false];
    }
    assert.deepEqual(await Promise.all(REFUSALS.map(isFinal)), REFUSALS);
  });
});
