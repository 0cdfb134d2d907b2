import { hash } from 'node:crypto';
import {
  type Dictionary,
  type IJob,
  type JobData,
  NonRetryableError,
  RetryLaterError,
  SettingsRejectedError,
} from 'storejobs';
import { allowedAddresses } from './address-guard.js';
import { WEBHOOKS, type WebhookSettings } from './integration.js';
import { type Answer, post } from './post.js';
import { signedHeaders } from './signature.js';

const TOPICS = ['order.#', 'demo.order.#', 'demo.label.printed', 'demo.parcel.sent'];

/** Says whose fault an answer is: the settings', this event's, or, for an ordinary error, the server's. */
function errorFor({ status, retryAfter }: Answer): Error {
  const answered = `Your server answered ${status}`;
  if (status === 429) return new RetryLaterError(retryAfter, { scope: 'integration' });
  if (status === 401 || status === 403)
    return new SettingsRejectedError(`${answered}. Check the signing secret.`);
  if (status === 410)
    return new SettingsRejectedError(`${answered}: it wants no more events at this address.`);
  if (status >= 300 && status < 400)
    return new SettingsRejectedError(`${answered}. Give the address that it redirects to.`);
  if ([400, 413, 422].includes(status)) return new NonRetryableError(`${answered}, refusing this event.`);
  return new Error(`${answered}.`);
}

/** Sends each order's events to the store's own server, in order, signed as Standard Webhooks specifies. */
export class SendWebhook implements IJob {
  readonly jobTypeId = '8e5b2f61-4a7d-4c39-b0e8-d3f19a6c7254';
  readonly name = 'Send webhook';
  readonly description = "Sends an order's event to the store's own server.";
  readonly integration = WEBHOOKS;
  readonly subscriptions = TOPICS.map((topic) => ({ topic, orderBy: 'orderId', onFailure: 'hold' }));
  readonly lookupFields = ['orderId'];
  readonly merchantsMay = ['see', 'retry', 'cancel'];

  async execute(job: JobData<Dictionary, WebhookSettings>): Promise<{ status: number }> {
    const { data, settings, event, jobId, tenantId } = job;
    if (!event)
      throw new NonRetryableError(
        'A webhook is sent for an event. Publish one instead of scheduling this job.',
      );
    if (!URL.canParse(settings.url)) throw new SettingsRejectedError('The address is not a valid one.');
    const url = new URL(settings.url);
    const addresses = await allowedAddresses(url, job.services.webhooks ?? {});

    const body = JSON.stringify({
      type: event.routingKey,
      timestamp: (await job.jobs.get(jobId))?.createdAt,
      data: settings.payload === 'thin' ? { orderId: data['orderId'] } : data,
    });
    const id = `msg_${hash('sha256', `${tenantId} ${event.id}`).slice(0, 32)}`;
    const headers = { 'content-type': 'application/json', ...signedHeaders(settings.secret, id, body) };
    const timeout = AbortSignal.timeout(settings.timeoutSeconds * 1000);
    const signal = AbortSignal.any([job.signal, timeout]);
    const answer = await post({ url, addresses, headers, body, signal }).catch((cause: unknown) => {
      const problem = timeout.aborted
        ? `gave no answer within ${settings.timeoutSeconds} s`
        : 'could not be reached';
      throw new Error(`Your server ${problem}.`, { cause });
    });
    if (answer.status < 200 || answer.status > 299) throw errorFor(answer);
    return { status: answer.status };
  }
}
