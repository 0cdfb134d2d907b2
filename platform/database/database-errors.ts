import { isStoreJobsError, messageOf, StoreJobsError } from '../contract/errors.js';

/** SQLSTATEs of connection faults, refused logins, a missing database, exhausted resources, shutdowns, a standby. */
const UNAVAILABLE_STATES = /^(08|28|3D|53|57P|25006)/;
const UNDEFINED_FUNCTION = '42883';
/** Node's codes for a server's certificate that no known authority has signed. */
const UNTRUSTED_CERTIFICATE = /SELF_SIGNED_CERT|^UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/;
/** Raised by the routine `refuse`. */
const REFUSED = 'SJ000';

/** The SQLSTATE of an error that the server reported, as opposed to one from the network or the driver. */
export function sqlState(error: unknown): string | undefined {
  const { code, severity } = error as { code?: string; severity?: string };
  return severity === undefined ? undefined : code;
}

/** Whether a statement gave up waiting for a lock, or was chosen to end a deadlock. It can be repeated. */
export function isLockTimeout(error: unknown): boolean {
  return ['55P03', '40P01'].includes(sqlState(error) ?? '');
}

/** Whether the server refused a statement because the role lacks a right. */
export function isPermissionDenied(error: unknown): boolean {
  return sqlState(error) === '42501';
}

/** Whether the connection that gave this error should be thrown away. */
export function isConnectionFault(error: unknown): boolean {
  const state = sqlState(error);
  return state === undefined || UNAVAILABLE_STATES.test(state);
}

/** Whether a statement got no answer in time, as opposed to being refused or cut off. */
export function isSilence(error: unknown): boolean {
  return (error as { cause?: { code?: string } }).cause?.code === 'ETIMEDOUT';
}

function adviceFor(code: string): string {
  if (UNTRUSTED_CERTIFICATE.test(code)) {
    return (
      "The server's certificate is checked, also under sslmode=require. Download your provider's CA certificate, and " +
      'end the URL with ?sslmode=verify-full&sslrootcert=/path/to/ca.pem, or give it to Knex as ssl.ca. ' +
      'sslmode=no-verify encrypts without knowing who answers.'
    );
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return "Connect by a host name that the server's certificate has.";
  return 'A write that was under way may or may not have been stored.';
}

/** Gives a failure to reach or use the database, or this release's routines, its stable code. Other errors pass through. */
export function withErrorCode(error: unknown): unknown {
  if (sqlState(error) === REFUSED) {
    const { code, message } = JSON.parse((error as { detail: string }).detail) as StoreJobsError;
    return new StoreJobsError(code, message);
  }
  if (sqlState(error) === UNDEFINED_FUNCTION) {
    const message =
      'The routines of this storejobs release are gone from the database, most likely because a newer release has ' +
      'migrated it. Upgrade this process, or restart it.';
    return new StoreJobsError('schema_mismatch', message, { cause: error });
  }
  if (isPermissionDenied(error)) {
    const message =
      `The database role lacks a right (${messageOf(error)}). ` +
      "As the schema's owner, run: storejobs grant <role>";
    return new StoreJobsError('invalid_config', message, { cause: error });
  }
  if (!isConnectionFault(error)) return error;
  const { code } = error as { code?: string };
  // A name with several addresses fails with an AggregateError, which has a code but no message.
  const message = `PostgreSQL is unavailable (${messageOf(error) || code}). ${adviceFor(code ?? '')}`;
  return new StoreJobsError('database_unavailable', message, { cause: error });
}

/** A job can throw an error with any code, so outages are known by identity. */
const outages = new WeakSet<object>();

/** {@link withErrorCode}, for an error from a connection of the platform's own. */
export function fromOwnConnection(error: unknown): unknown {
  const coded = withErrorCode(error);
  // The driver throws these for a value that it cannot send, which no later try would change.
  const isBadValue = error instanceof TypeError || error instanceof RangeError;
  if (isStoreJobsError(coded, 'database_unavailable') && !isBadValue) outages.add(coded);
  return coded;
}

/** Whether an error, or the `cause` behind it, says that one of the platform's own calls found the database away. */
export function isOutage(error: unknown): boolean {
  try {
    let link = error;
    for (let depth = 0; depth < 16 && Object(link) === link; depth += 1) {
      if (outages.has(link as object)) return true;
      link = (link as { cause?: unknown }).cause;
    }
  } catch {
    // Anything can be thrown, and its getters can throw.
  }
  return false;
}
