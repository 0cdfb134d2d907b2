import { createHmac, randomBytes } from 'node:crypto';
import { StoreJobsError } from '../contract/errors.js';
import { seal, unseal } from './sealing.js';

const KEY_BYTES = 32;

/** Says how to get a key. */
export const HOW_TO_MAKE_A_KEY = 'Make one with: openssl rand -base64 32';

/** A new key, as `encryptionKeys` takes it. */
export function newEncryptionKey(): string {
  return randomBytes(KEY_BYTES).toString('base64');
}

/** Returns the keys if they are as documented. Its errors never repeat one. */
export function checkEncryptionKeys(keys: unknown): readonly string[] {
  const rule = `"encryptionKeys" must be a list of ${KEY_BYTES}-byte keys in base64`;
  if (!Array.isArray(keys)) throw new StoreJobsError('invalid_config', `${rule}. ${HOW_TO_MAKE_A_KEY}`);
  const bad = keys.findIndex((key) => typeof key !== 'string' || !/^[\w+/-]{43}=?$/.test(key.trim()));
  if (bad < 0) return keys as string[];
  throw new StoreJobsError('invalid_config', `${rule}, and number ${bad + 1} is not. ${HOW_TO_MAKE_A_KEY}`);
}

/** Names a key without giving anything of it away. */
const idOf = (key: Buffer) => createHmac('sha256', key).update('storejobs key id').digest('hex').slice(0, 16);

/** The host's encryption keys. The first encrypts, and all decrypt. */
export class KeyRing {
  readonly ids: readonly string[];
  readonly #keys: readonly Buffer[];

  constructor(keys: readonly string[]) {
    this.#keys = keys.map((key) => Buffer.from(key.trim(), 'base64'));
    this.ids = this.#keys.map(idOf);
  }

  /** Encrypts a text so that it opens only for the same `owner`. The result starts with its key's id. */
  seal(text: string, owner: string): string {
    const [key] = this.#keys;
    if (key === undefined) {
      const message = `A secret cannot be saved, because the host has no "encryptionKeys". ${HOW_TO_MAKE_A_KEY}`;
      throw new StoreJobsError('no_encryption_key', message);
    }
    return `${this.ids[0]}.${seal(key, text, owner).toString('base64')}`;
  }

  /** `undefined` if its key is not here, or if it has been altered or was sealed for another owner. */
  open(sealed: string, owner: string): string | undefined {
    const [id = '', body = ''] = sealed.split('.');
    const key = this.#keys[this.ids.indexOf(id)];
    return key && unseal(key, Buffer.from(body, 'base64'), owner);
  }
}
