import { StoreJobsError } from '../../contract/errors.js';
import type { Subscription } from '../../contract/events.js';
import type { JobService } from '../../contract/job-service.js';
import type { Logger } from '../../contract/logger.js';
import type { IJob } from '../../contract/plugin.js';
import { endsWithin } from '../../support/time.js';
import type { Publisher } from '../publisher.js';
import { BrokerConnection } from './broker-connection.js';
import { Consumer } from './consumer.js';
import { DeadLetterJob } from './dead-letter-job.js';
import type { DeadLetter } from './dead-letters.js';
import { ForwardJob } from './forward-job.js';
import { deadLetterQueueOf, type RabbitMqOptions } from './options.js';
import { Sender } from './sender.js';

/** A broker that answers at all closes a connection well within this. */
const CLOSE_MS = 1000;

/** The platform's side of a RabbitMQ broker. Only a job server connects. */
export interface Bridge {
  /** One for each of the broker's exchanges that events are forwarded to, and one that keeps dead letters. */
  readonly jobs: readonly IJob[];
  /** The background process that consumes the broker's queues on a job server. */
  createProcess(
    publisher: Publisher,
    platformJobs: JobService,
  ): { start(): void; stop(timeoutMs: number): Promise<void> };
  /** Closes the connections, once no job needs them. */
  close(timeoutMs: number): Promise<void>;
}

/** Loads amqplib, and connects to nothing yet. */
export async function loadBridge(options: RabbitMqOptions, logger: Logger): Promise<Bridge> {
  const amqp = await import('amqplib').catch((cause: unknown) => {
    const message = 'The "rabbitmq" option needs the amqplib package. Run: npm install amqplib';
    throw new StoreJobsError('invalid_config', message, { cause });
  });
  const { appId = 'storejobs', consume = [], forward = [] } = options;
  // A broker that is short of memory stops reading from publishers, which must not hold up acknowledgements.
  const inbound = new BrokerConnection(amqp, options, 'consuming', logger);
  const outbound = new BrokerConnection(amqp, options, 'publishing', logger);

  const targets = new Map<string, Subscription[]>();
  for (const { to, ...subscription } of forward) targets.set(to, [...(targets.get(to) ?? []), subscription]);

  const jobs: IJob[] = [...targets].map(
    ([exchange, subscriptions]) => new ForwardJob(exchange, subscriptions, appId, outbound),
  );
  const deadLetterJob = new DeadLetterJob(outbound);
  if (consume.some((source) => deadLetterQueueOf(source) !== false)) jobs.push(deadLetterJob);

  return {
    jobs,

    createProcess(publisher, platformJobs) {
      const keep = (letter: DeadLetter) => deadLetterJob.keep(platformJobs, letter);
      const consumers = consume.map(
        (source) =>
          new Consumer(source, {
            link: inbound,
            deadLetters: new Sender(outbound, ''),
            keep,
            publisher,
            logger,
          }),
      );
      return {
        start() {
          if (targets.size > 0) void outbound.open();
          for (const consumer of consumers) consumer.start();
        },
        async stop(timeoutMs) {
          const stopped = Promise.allSettled(consumers.map((consumer) => consumer.stop()));
          await endsWithin(stopped, Math.min(timeoutMs, CLOSE_MS));
        },
      };
    },

    async close(timeoutMs) {
      await Promise.all([inbound, outbound].map((link) => link.close(Math.min(timeoutMs, CLOSE_MS))));
    },
  };
}
