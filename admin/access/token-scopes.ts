import { StoreJobsError } from '../../platform/contract/errors.js';

/** Whose rights a token can have at most: what the job types and the host allow merchants, or all in its store. */
export const REACHES = ['merchant', 'operator'] as const;
export type Reach = (typeof REACHES)[number];

/** What a token is for, apart from whether it may change things. A list narrows its reach, and null does not. */
export interface TokenScopes {
  reach: Reach;
  jobTypeIds: readonly string[] | null;
  /** Patterns, as in `merchantsMayPublish`. */
  routingKeys: readonly string[] | null;
}

/** A refused token. `problem` says the same as the message, for translation, and `value` is the text at fault. */
export class TokenError extends StoreJobsError {
  constructor(
    readonly problem: 'nameInvalid' | 'typeUnknown' | 'keyInvalid' | 'keyForbidden' | 'expiryPast',
    message: string,
    readonly value?: string,
  ) {
    super(problem === 'keyForbidden' ? 'forbidden' : 'invalid_option', message);
  }
}
