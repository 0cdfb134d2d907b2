import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createTransport } from 'nodemailer';
import { NonRetryableError } from 'storejobs';
import { isFinal, type Refusal } from './smtp-refusal.js';

/** A person or a store. */
export interface Address {
  readonly name: string;
  readonly address: string;
}

/** A message in plain text. */
export interface Mail {
  /** The same for each attempt to send this message, so that a repeat can be told from a new one. */
  readonly id: string;
  readonly from: Address;
  readonly to: Address;
  readonly subject: string;
  readonly text: string;
  readonly attachments?: { filename: string; content: string }[];
}

/** Sends mail. */
export interface Mailer {
  /** Rejects with a `NonRetryableError` if trying again cannot help. */
  send(mail: Mail): Promise<void>;
}

const MAILS_KEPT = 500;

/** One address, with none of the marks that would make it a list. */
const ADDRESS = /^[^\s@,;<>]+@[^\s@,;<>]+$/;

function toMessage({ id, ...mail }: Mail) {
  const address = mail.to.address.trim();
  if (!ADDRESS.test(address)) {
    throw new NonRetryableError(
      `${JSON.stringify(address)} is not an e-mail address. Correct it, and retry.`,
    );
  }
  return { ...mail, to: { ...mail.to, address }, messageId: `<${encodeURIComponent(id)}@storejobs.example>` };
}

function smtpMailer(url: string): Mailer {
  const transport = createTransport(url);
  return {
    async send(mail) {
      try {
        await transport.sendMail(toMessage(mail));
      } catch (cause) {
        const refusal = cause as Refusal;
        if (!isFinal(refusal)) throw cause;
        throw new NonRetryableError(
          `The mail server refused the mail to ${mail.to.address}: ${refusal.response}`,
          {
            cause,
          },
        );
      }
    },
  };
}

/** Once a folder has twice as many files as it is to keep, the older half goes. */
async function trim(folder: string): Promise<void> {
  const paths = (await readdir(folder))
    .filter((name) => name.endsWith('.eml'))
    .map((name) => join(folder, name));
  if (paths.length < 2 * MAILS_KEPT) return;
  // Another job may be trimming too.
  const timeOf = (path: string) =>
    stat(path).then(
      ({ mtimeMs }) => mtimeMs,
      () => 0,
    );
  const files = await Promise.all(paths.map(async (path) => ({ path, at: await timeOf(path) })));
  const old = files.sort((a, b) => b.at - a.at).slice(MAILS_KEPT);
  await Promise.all(old.map(({ path }) => rm(path, { force: true })));
}

function folderMailer(folder: string): Mailer {
  const transport = createTransport({ streamTransport: true, buffer: true, newline: 'windows' });
  return {
    async send(mail) {
      const { message } = await transport.sendMail(toMessage(mail));
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(join(folder, `${encodeURIComponent(mail.id)}.eml`), message);
      await trim(folder);
    },
  };
}

/** Sends through the server at an `smtp://` or `smtps://` URL. With none, each message is a file in the folder. */
export function createMailer({ smtpUrl, folder }: { smtpUrl?: string | undefined; folder: string }): Mailer {
  return smtpUrl ? smtpMailer(smtpUrl) : folderMailer(folder);
}
