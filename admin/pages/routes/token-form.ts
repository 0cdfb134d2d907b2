// The form that makes a token: what was typed into it, and the token that it asks for.
import { DAY_MS } from '../../../platform/calendar/calendar-day.js';
import { readDay } from '../../../platform/calendar/typed-date.js';
import { tidy } from '../../../platform/calendar/typed-text.js';
import { type NewToken, REACHES, type TokenError } from '../../actions/tokens.js';
import type { Fields } from '../web/fields.js';
import type { Words } from '../wording/words.js';

const EXTENTS = ['all', 'only'] as const;

/** The field under which each problem is shown. */
export const FIELD_OF: Record<TokenError['problem'], string> = {
  nameInvalid: 'name',
  typeUnknown: 'jobTypes',
  keyInvalid: 'routingKeys',
  keyForbidden: 'routingKeys',
  expiryPast: 'expires',
};

/** The form's fields as they were typed. */
export function typedToken(fields: Fields) {
  return {
    name: fields.text('name'),
    readOnly: fields.text('readOnly') !== '',
    reach: fields.choice('reach', REACHES),
    onlyTypes: fields.choice('types', EXTENTS) === 'only',
    jobTypes: fields.list('jobTypes'),
    onlyKeys: fields.choice('keys', EXTENTS) === 'only',
    routingKeys: fields.text('routingKeys'),
    expires: fields.text('expires').trim(),
  };
}

/** The token that the form asks for, or `undefined` if its date cannot be read. It works to the end of that day. */
export function readToken(words: Words, fields: Fields): NewToken | undefined {
  const { name, readOnly, reach, onlyTypes, jobTypes, onlyKeys, routingKeys, expires } = typedToken(fields);
  const lastDay = readDay(expires);
  if (expires !== '' && lastDay === undefined) return undefined;
  return {
    name,
    readOnly,
    reach,
    jobTypeIds: onlyTypes ? jobTypes : null,
    routingKeys: onlyKeys
      ? tidy(routingKeys)
          .split(/[\s,、]+/)
          .filter(Boolean)
      : null,
    expiresAt: lastDay === undefined ? null : new Date(words.clock.firstInstantOf(lastDay + DAY_MS)),
  };
}
