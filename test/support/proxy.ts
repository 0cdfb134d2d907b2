import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pg from 'pg';

/** A loopback proxy in front of a test cluster, through which connections can be made to fail. */
export async function startProxy(databaseUrl) {
  const { host, port, user, database } = new pg.Client(databaseUrl);
  const links = new Set();
  let trap;

  const server = createServer((client) => {
    const upstream = connect(`${host}/.s.PGSQL.${port}`);
    const link = { sent: '', silent: false, losesAnswer: false, cut };
    function cut() {
      links.delete(link);
      client.destroy();
      upstream.destroy();
    }
    links.add(link);
    client.setNoDelay().on('data', (chunk) => {
      link.sent = chunk.toString('latin1');
      if (trap && link.sent.includes(trap.text)) {
        const { lose, sprung } = trap;
        trap = undefined;
        sprung();
        if (lose === 'request') return cut();
        link.losesAnswer = true;
      }
      if (!link.silent) upstream.write(chunk);
    });
    upstream.on('data', (chunk) => {
      // The server says "ready for query" once the statement is committed.
      if (link.losesAnswer && chunk.includes('Z\0\0\0\x05I')) cut();
      if (!link.silent && !link.losesAnswer) client.write(chunk);
    });
    for (const socket of [client, upstream]) socket.on('error', cut).on('close', cut);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `postgres://${user}@127.0.0.1:${server.address().port}/${database}`,
    /** Cuts the next connection that sends this text, losing either its 'request' or its 'answer'. */
    cutAt: (text, lose) => new Promise((sprung) => (trap = { text, lose, sprung })),
    /** Open connections whose last message held this text swallow everything from now on. */
    silence(text = '') {
      for (const link of links) link.silent ||= link.sent.includes(text);
    },
    cutAll() {
      for (const link of links) link.cut();
    },
    async close() {
      const closed = once(server.close(), 'close');
      this.cutAll();
      await closed;
    },
  };
}
