/** What nodemailer says of a server's refusal. */
export interface Refusal {
  readonly command?: string;
  readonly responseCode?: number;
  readonly response?: string;
}

/** The reply codes that can be about the recipient or the message. Others, such as 530, are about the connection. */
const FINAL_CODES: Readonly<Record<string, readonly number[]>> = {
  'RCPT TO': [501, 550, 551, 553, 556],
  DATA: [550, 552, 554],
};
/** An enhanced status (RFC 3463) follows the code, and says more. */
const STATUS = /^5\d\d[ -](5\.\d+\.\d+)/;
/** A bad address other than the sender's, a mailbox that is disabled, a message too large, or bad content. */
const FINAL_STATUS = /^5\.(1\.(?![78]$)\d+|2\.[13]|3\.4|6\.\d+)$/;
/** Many servers put off refusing a client until it names a recipient. Without a status, only the words tell. */
const ABOUT_THE_CLIENT = /\b(relay|authenticat|sender|client host)/i;

/**
 * Whether a server will never take this mail. A refusal of the store's connection, login or sender is 5xx too, but it
 * is no fault of the mail's, and someone may well put it right before the retries run out.
 */
export function isFinal({ command = '', responseCode = 0, response = '' }: Refusal): boolean {
  const codes = FINAL_CODES[command];
  if (codes === undefined) return false;
  const status = STATUS.exec(response)?.[1];
  if (status !== undefined) return FINAL_STATUS.test(status);
  return codes.includes(responseCode) && !ABOUT_THE_CLIENT.test(response.replace(/\S+@\S+/g, ''));
}
