import { Type } from 'typebox';
import { REACHES } from '../../actions/tokens.js';
import { oneOf, orNull, pick, text, time } from '../json-schema.js';
import { defineOperation } from '../operation.js';

const TOKEN = Type.Object(
  {
    name: Type.String(),
    tenantId: text('Its store.'),
    readOnly: Type.Boolean(),
    reach: oneOf(
      REACHES,
      'A `merchant` token can do at most what each job type and the platform allow merchants.',
    ),
    jobTypeIds: orNull(
      Type.Array(Type.String(), {
        description: 'The only job types that it can use. Null for all in its reach.',
      }),
    ),
    routingKeys: orNull(
      Type.Array(Type.String(), {
        description:
          'Patterns of the events that it can publish, with `@exchange` unless that is the default one. Null for any.',
      }),
    ),
    expiresAt: orNull(time()),
  },
  { title: 'Token' },
);

/** `GET /token`. */
export const getToken = defineOperation({
  name: 'getToken',
  method: 'GET',
  path: '/token',
  summary: 'Read what this token is for',
  description: '`GET /job-types` says what it may do with each job type.',
  answer: TOKEN,
  async handle({ token, store }) {
    const rights = await store.rights();
    return pick(TOKEN, {
      ...token,
      jobTypeIds: token.jobTypeIds?.filter((id) => rights.may('see', id)) ?? null,
      routingKeys: store.tokens.publishableBy(token),
      expiresAt: token.expiresAt === null ? null : new Date(token.expiresAt),
    });
  },
});
