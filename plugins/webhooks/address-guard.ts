import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { SettingsRejectedError } from 'storejobs';

/** What the host decides about webhooks. */
export interface WebhookHost {
  /** Lets webhooks go to an address that is not public, and without TLS. By default none may. */
  readonly allows?: (address: string, port: number) => boolean;
  /** Gives a name's IP addresses. By default the system's resolver does. */
  readonly resolve?: (hostname: string) => Promise<readonly string[]>;
}

declare module 'storejobs' {
  interface HostServices {
    webhooks?: WebhookHost;
  }
}

const familyOf = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function listOf(...subnets: string[]): BlockList {
  const list = new BlockList();
  for (const [address = '', bits] of subnets.map((subnet) => subnet.split('/'))) {
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return list;
}

/** IANA's special-purpose ranges: private, loopback, link-local, shared, for documentation and tests, multicast and reserved. */
const SPECIAL_V4 = listOf(
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.0.2.0/24',
  '192.88.99.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '198.51.100.0/24',
  '203.0.113.0/24',
  '224.0.0.0/3',
);
const GLOBAL_V6 = listOf('2000::/3');
/** Within the global range: tunnels, which can lead to any IPv4 address, and ranges for documentation. */
const SPECIAL_V6 = listOf('2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20');

/** Whether an IP address is one on the open internet. */
export function isPublic(address: string): boolean {
  if (isIP(address) === 4) return !SPECIAL_V4.check(address);
  return isIP(address) === 6 && GLOBAL_V6.check(address, 'ipv6') && !SPECIAL_V6.check(address, 'ipv6');
}

async function systemResolve(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

/**
 * The IP addresses to which a merchant's URL may be sent. Connect to these and no others: a second look-up could give
 * another answer.
 */
export async function allowedAddresses(
  url: URL,
  { allows, resolve = systemResolve }: WebhookHost,
): Promise<readonly string[]> {
  const hostname = url.hostname.replace(/^\[|\]$/g, '');
  const isSecure = url.protocol === 'https:';
  const port = Number(url.port || (isSecure ? 443 : 80));
  const addresses = isIP(hostname) ? [hostname] : await resolve(hostname);
  if (addresses.length === 0) throw new Error(`${hostname} has no IP address.`);
  const others = addresses.filter((address) => !allows?.(address, port));
  if (!others.every(isPublic)) {
    throw new SettingsRejectedError(
      `${url.host} is a private or local address. Give one on the open internet.`,
    );
  }
  if (others.length > 0 && !isSecure)
    throw new SettingsRejectedError('The address must start with https://.');
  return addresses;
}
