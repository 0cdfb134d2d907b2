import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pg from 'pg';

function socketOf(url) {
  const { host, port } = new pg.Client(url);
  return `${host}/.s.PGSQL.${port}`;
}

/** A loopback proxy in front of a test cluster, through which connections can be made to fail. */
export async function startProxy(databaseUrl) {
  const { user, database } = new pg.Client(databaseUrl);
  const links = new Set();
  let target = socketOf(databaseUrl);
  let trap;
  let isDown = false;

  const server = createServer((client) => {
    if (isDown) return void client.destroy();
    const upstream = connect(target);
    const link = { sent: '', silent: false, losesAnswer: false, cut, silence };
    function cut() {
      links.delete(link);
      client.destroy();
      upstream.destroy();
    }
    /** As when packets are dropped: neither end hears of the other, and the server's buffer fills. */
    function silence() {
      link.silent = true;
      upstream.pause();
    }
    links.add(link);
    client.setNoDelay().on('data', (chunk) => {
      if (link.silent) return;
      link.sent = chunk.toString('latin1');
      if (trap && link.sent.includes(trap.text)) {
        const { lose, sprung } = trap;
        trap = undefined;
        sprung();
        if (lose === 'request') return cut();
        if (lose === 'contact') silence();
        else link.losesAnswer = true;
      }
      upstream.write(chunk);
    });
    upstream.on('data', (chunk) => {
      // The server says "ready for query" once the statement is committed.
      if (link.losesAnswer && chunk.includes('Z\0\0\0\x05I')) cut();
      if (!link.silent && !link.losesAnswer) client.write(chunk);
    });
    const ended = () => link.silent || cut();
    for (const socket of [client, upstream]) socket.on('error', ended).on('close', ended);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `postgres://${user}@127.0.0.1:${server.address().port}/${database}`,
    /**
     * Fails the next connection that sends this text. It is cut, losing either its 'request' or its 'answer',
     * or it loses 'contact', and goes silent once the request is through.
     */
    cutAt: (text, lose) => new Promise((sprung) => (trap = { text, lose, sprung })),
    /** Open connections whose last message held this text go silent. Returns a function that cuts them. */
    silence(text = '') {
      const chosen = [...links].filter((link) => link.sent.includes(text));
      for (const link of chosen) link.silence();
      return () => chosen.forEach((link) => link.cut());
    },
    /** Sends new connections to another server. */
    pointTo(url) {
      target = socketOf(url);
    },
    cutAll() {
      for (const link of links) link.cut();
    },
    /** Cuts every connection and takes no new one, until the function that it returns is called. */
    goDown() {
      isDown = true;
      this.cutAll();
      return () => void (isDown = false);
    },
    async close() {
      const closed = once(server.close(), 'close');
      this.cutAll();
      await closed;
    },
  };
}
