import { Type } from 'typebox';
import { dictionary, flag, input, text } from '../json-schema.js';
import { defineOperation } from '../operation.js';

/** `POST /events`. */
export const publishEvent = defineOperation({
  name: 'publishEvent',
  method: 'POST',
  path: '/events',
  summary: 'Publish an event',
  description:
    'Makes one job for each job type that subscribes to it, all or none, and answers once they are committed. ' +
    'The job of a plugin that the store has disabled is held. The token must be allowed the routing key: see `GET /token`.',
  body: input(
    { routingKey: Type.String({ description: 'At most 255 bytes.', examples: ['order.web.paid'] }) },
    {
      data: dictionary('The data of each job that it makes. Every value is a string.'),
      exchange: text('By default, the topic exchange `default`.'),
      headers: dictionary('What a headers exchange routes by.'),
      mandatory: flag(
        "Refuse the event, with `unroutable`, if it would make no job. Needs an operator's reach.",
      ),
    },
    'NewEvent',
  ),
  status: 201,
  answer: Type.Object({
    jobIds: Type.Array(Type.String(), {
      description: 'The jobs that it made, of the types that the token can see.',
    }),
  }),
  problems: [
    'backlog_full',
    'data_too_large',
    'invalid_data',
    'invalid_option',
    'unknown_exchange',
    'unroutable',
  ],
  async handle({ store, idempotency, input, keyed }) {
    const { routingKey, data, ...options } = input;
    // The event's own idempotency key prevents a second event, even after a crash before `remember`. The prefix
    // keeps a caller from taking a key that the host's code is going to use.
    const idempotencyKey = keyed && `api:${keyed.key}`;
    const answer = { jobIds: await store.send.event(routingKey, data, { ...options, idempotencyKey }) };
    if (keyed) await idempotency.remember(keyed, answer);
    return answer;
  },
});
