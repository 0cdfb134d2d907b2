import type { Command } from 'commander';
import { newEncryptionKey } from '../../../platform/support/key-ring.js';
import type { Client } from '../client.js';
import { EXIT, mistake, type Outcome } from '../outcome.js';
import { addPrivateKey } from '../private-keys.js';
import { makeDataFolder } from '../project.js';
import type { CommandRunner } from '../runner.js';
import { counted } from '../terminal.js';

function newKey(): Promise<Outcome> {
  const key = newEncryptionKey();
  return Promise.resolve({ json: { key }, lines: [key] });
}

async function reEncrypt(
  { actions, actor }: Client,
  { newKey: isNew }: { newKey?: boolean },
): Promise<Outcome> {
  const done = await actions.acrossStores(actor).reEncrypt();
  const lines = [
    `Re-encrypted the secrets of ${counted(done.reEncrypted, 'installation')} under the first key.`,
    ...done.unreadable.map(
      ({ tenantId, integrationId }) => `No key opens those of ${integrationId} in the store ${tenantId}.`,
    ),
    ...(isNew
      ? ['If a node is running, start it again. Jobs that need the new key are held until then.']
      : []),
  ];
  return { json: done, lines, ...(done.unreadable.length > 0 && { exitCode: EXIT.badNews }) };
}

/** `keys`. */
export function addKeyCommands(program: Command, runner: CommandRunner): void {
  const keys = program
    .command('keys')
    .description("Make and change the keys that encrypt integrations' secrets.");
  keys.command('new').description('Print a new key for "encryptionKeys".').action(runner.reporting(newKey));
  keys
    .command('re-encrypt')
    .description('Encrypt every stored secret under the first key.')
    .option('--new-key', 'for the private database: make a new key first')
    .action(async (flags: { newKey?: boolean }) => {
      if (flags.newKey) {
        const { database, encryptionKeys, dataFolder } = await runner.project();
        if (database !== undefined || encryptionKeys?.length) {
          throw mistake(
            '--new-key is only for the private database\'s own key. Put one from "storejobs keys new" first in "encryptionKeys".',
          );
        }
        await makeDataFolder(dataFolder);
        await addPrivateKey(dataFolder);
      }
      await runner.withClient(reEncrypt)(flags);
    });
}
