import { Command, InvalidArgumentError, Option } from 'commander';
import { isStoreJobsError } from '../../contract/errors.js';
import { start, type StartFlags, type StartSetup } from './start.js';

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
}

/** Runs the command line. A mistake of the user's gets a message and exit code 1, and no stack trace. */
export async function runProgram(setup: StartSetup): Promise<void> {
  // A variable that is set but empty means the same as none. An empty HOST would listen on every address.
  for (const name of ['PORT', 'HOST', 'DATABASE_URL']) {
    if (process.env[name]?.trim() === '') delete process.env[name];
  }

  const program = new Command('storejobs').description(
    'Background jobs for a multi-tenant commerce platform.',
  );
  program
    .command('start')
    .description('Migrate, load the plugins, and run the admin and a job server.')
    .addOption(
      new Option('--port <number>', "the admin's port").env('PORT').default(3000).argParser(parsePort),
    )
    .addOption(new Option('--host <address>', 'the address to listen on').env('HOST').default('127.0.0.1'))
    .addOption(
      new Option('--database-url <url>', 'a PostgreSQL to use in place of the private one').env(
        'DATABASE_URL',
      ),
    )
    .option('--data <folder>', 'where the private database is kept (default: .storejobs)')
    .option('--behind-proxy', 'trust the X-Forwarded headers of one reverse proxy')
    .option('--reset-password', 'give the user "operator" a new password')
    .action((flags: StartFlags) => start(flags, setup));

  try {
    await program.parseAsync();
  } catch (error) {
    if (!isStoreJobsError(error)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
