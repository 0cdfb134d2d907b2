// A loopback proxy in front of a database's socket, which holds everything for a millisecond each way.
import { connect, createServer } from 'node:net';

const [socketPath] = process.argv.slice(2);

function forward(from, to) {
  from.on('data', (chunk) => setTimeout(() => to.write(chunk), 1));
  from.on('close', () => setTimeout(() => to.end(), 1));
  from.on('error', () => {});
}

const server = createServer({ noDelay: true }, (client) => {
  const upstream = connect(socketPath);
  forward(client, upstream);
  forward(upstream, client);
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
