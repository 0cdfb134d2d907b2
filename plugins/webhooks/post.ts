import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';

/** One POST, to addresses that have already been looked up. */
export interface Post {
  readonly url: URL;
  readonly addresses: readonly string[];
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  readonly signal: AbortSignal;
}

/** All that is read of an answer. */
export interface Answer {
  readonly status: number;
  readonly retryAfter: string | undefined;
}

/** It follows no redirect and shares no connection, since either could lead to an address that was not checked. */
export function post({ url, addresses, headers, body, signal }: Post): Promise<Answer> {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const lookup: LookupFunction = (_hostname, { all }, done) =>
    process.nextTick(() => (all ? done(null, found) : done(null, found[0]!.address, found[0]!.family)));
  const request = url.protocol === 'https:' ? secureRequest : plainRequest;
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, lookup, signal, agent: false }, (response) => {
      resolve({ status: response.statusCode!, retryAfter: response.headers['retry-after'] });
      response.destroy();
    })
      .on('error', reject)
      .end(body);
  });
}
