import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { connect } from 'amqplib';
import { until } from './until.js';

const SERVER = '/usr/lib/rabbitmq/bin/rabbitmq-server';
const START_TIMEOUT_MS = 90_000;

/** Runs a command, and kills its whole process group when the input ends, as it does however the parent ends. */
const UNTIL_INPUT_ENDS = '"$@" & read -r _; kill -KILL 0';

const run = promisify(execFile);

function launch(command, env) {
  const child = spawn('sh', ['-c', UNTIL_INPUT_ENDS, 'sh', ...command], { env, detached: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const closed = once(child, 'close');
  return {
    output: () => output,
    async kill() {
      child.stdin.end();
      await closed;
    },
  };
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** A self-signed certificate for 127.0.0.1 and its key, as files. */
async function makeCertificate(folder) {
  const [certificate, key] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker';
  const files = ['-out', certificate, '-keyout', key];
  await run('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1', ...files]);
  return { certificate, key };
}

/** A RabbitMQ node of the caller's own, with its own port mapper, in a temporary folder and on loopback only. */
async function createBroker() {
  const folder = await mkdtemp(join(tmpdir(), 'storejobs-rabbitmq-'));
  const [port, tlsPort, distributionPort, mapperPort] = await freePorts(4);
  const password = randomUUID();
  const { certificate, key } = await makeCertificate(folder);
  const config = [
    `listeners.tcp.1 = 127.0.0.1:${port}`,
    `listeners.ssl.1 = 127.0.0.1:${tlsPort}`,
    `ssl_options.certfile = ${certificate}`,
    `ssl_options.keyfile = ${key}`,
    'default_user = test',
    `default_pass = ${password}`,
  ];
  await writeFile(join(folder, 'rabbitmq.conf'), `${config.join('\n')}\n`);
  await writeFile(join(folder, 'plugins'), '[].\n');
  const env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: folder,
    RABBITMQ_NODENAME: 'storejobs@localhost',
    RABBITMQ_DIST_PORT: distributionPort,
    RABBITMQ_CONF_ENV_FILE: join(folder, 'none'),
    RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
    RABBITMQ_MNESIA_BASE: join(folder, 'data'),
    RABBITMQ_LOG_BASE: join(folder, 'log'),
    ERL_EPMD_PORT: mapperPort,
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_CRASH_DUMP: join(folder, 'crash.dump'),
    ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none',
  };
  const url = `amqp://test:${password}@127.0.0.1:${port}`;
  const mapper = launch(['epmd'], env);
  let server;

  return {
    url,
    tlsUrl: `amqps://test:${password}@127.0.0.1:${tlsPort}`,
    certificate: await readFile(certificate),
    /** As `rabbitmqctl eval` does, which takes far longer to start. */
    async evaluate(erlang) {
      const running = run('erl_call', ['-address', `127.0.0.1:${distributionPort}`, '-e'], { env });
      running.child.stdin.end(`${erlang}.\n`);
      assert.match((await running).stdout, /^\{ok,/);
    },
    /** Does nothing if it is running. */
    async start() {
      if (server) return;
      server = launch([SERVER], env);
      const connection = await until(() => connect(url).catch(() => undefined), {
        what: 'RabbitMQ to start',
        timeoutMs: START_TIMEOUT_MS,
      }).catch((error) => assert.fail(`${error.message}\n${server.output()}`));
      await connection.close();
    },
    /** As `kill -9` does. The data stays. */
    async kill() {
      await server?.kill();
      server = undefined;
    },
    async remove() {
      await Promise.all([this.kill(), mapper.kill()]);
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/**
 * Call this inside a `describe`. Each test finds the broker running. It has what `createBroker` gives, and
 * `channel()`, which gives a confirm channel that is closed when the test ends.
 */
export function useRabbitMq() {
  const connections = [];
  const broker = {
    async channel() {
      const connection = await connect(broker.url, { noDelay: true });
      connections.push(connection.on('error', () => {}));
      return connection.createConfirmChannel();
    },
  };

  before(async function () {
    if (!existsSync(SERVER)) {
      assert.notEqual(process.env.CI, 'true', `There is no ${SERVER}.`);
      console.log(`    There is no ${SERVER}, so the tests that need a broker are skipped.`);
      this.skip();
    }
    Object.assign(broker, await createBroker());
  });
  beforeEach(function () {
    this.timeout(START_TIMEOUT_MS + 10_000);
    return broker.start();
  });
  afterEach(() => Promise.allSettled(connections.splice(0).map((connection) => connection.close())));
  after(() => broker.remove?.());
  return broker;
}

/** Takes every message that a queue has now. */
export async function takeAll(channel, queue) {
  const messages = [];
  for (let message; (message = await channel.get(queue, { noAck: true }));) messages.push(message);
  return messages;
}

/** Waits until a queue has given this many messages, and returns them. It makes the queue if need be. */
export async function receive(channel, queue, count) {
  const messages = [];
  await channel.assertQueue(queue);
  await until(async () => messages.push(...(await takeAll(channel, queue))) >= count, {
    what: `${count} messages in ${queue}`,
  });
  return messages;
}
