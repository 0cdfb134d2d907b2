// A store's own server, for trying the webhook plugin: npx tsx plugins/demo-store/webhook-receiver.ts
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { RECEIVER } from './demo-data.js';

const webhook = new Webhook(RECEIVER.secret);

createServer((request, response) => {
  void text(request)
    .then((body) =>
      console.log(JSON.stringify(webhook.verify(body, request.headers as Record<string, string>))),
    )
    .then(
      () => response.writeHead(204).end(),
      () => response.writeHead(401).end(),
    );
}).listen(RECEIVER.port, RECEIVER.address, () => {
  console.log(`Address: http://${RECEIVER.address}:${RECEIVER.port}/\nSigning secret: ${RECEIVER.secret}`);
});
