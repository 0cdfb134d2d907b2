import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { Message } from 'amqplib';
import { messageOf, NonRetryableError } from '../../contract/errors.js';
import type { JobService } from '../../contract/job-service.js';
import type { IJob, JobData } from '../../contract/plugin.js';
import { show, storableText } from '../../support/text.js';
import type { BrokerConnection } from './broker-connection.js';
import { type DeadLetter, isAccessRefused, MAX_REASON_LENGTH, sendDeadLetter } from './dead-letters.js';
import { Sender } from './sender.js';

type Data = { queue: string; reason: string };

/**
 * Keeps a dead letter that the broker's user may not send, so that its queue can go on and nothing is lost. It fails
 * for as long as that is so, and a retry sends the letter.
 */
export class DeadLetterJob implements IJob<Data> {
  readonly jobTypeId = 'b7e2c1d4-5a39-4f68-9d07-3c8f6e1a2b95';
  readonly name = 'Send a RabbitMQ dead letter';
  readonly description =
    'Keeps a message that could not become an event, until its dead-letter queue takes it.';
  readonly merchantsMay = [];
  readonly timeoutMs = 30_000;
  private readonly sender: Sender;

  constructor(link: BrokerConnection) {
    this.sender = new Sender(link, '');
  }

  /** Resolves to the job's id when the letter is stored. */
  keep(jobs: JobService, { message, reason, queue }: DeadLetter): Promise<string> {
    const { content, ...envelope } = message;
    // JSON would not keep the headers' bytes and types.
    const files = { body: content, envelope: serialize(envelope) };
    return jobs.schedule(this, { queue, reason: storableText(reason, MAX_REASON_LENGTH) }, { files });
  }

  async execute({ data: { queue, reason }, files, signal }: JobData<Data>): Promise<void> {
    const envelope = deserialize(await buffer(files.read('envelope'))) as Omit<Message, 'content'>;
    const message = { ...envelope, content: await buffer(files.read('body')) };
    const aborted = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    try {
      await Promise.race([sendDeadLetter(this.sender, { message, reason, queue }), aborted]);
    } catch (cause) {
      if (!isAccessRefused(cause)) throw cause;
      throw new NonRetryableError(
        `The broker's user may not send to ${show(queue)} (${messageOf(cause)}). Let it write to amq.default, ` +
          'declare that queue, and retry this job. The message is in its file "body".',
      );
    }
  }
}
