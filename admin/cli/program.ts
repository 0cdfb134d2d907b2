import { createRequire } from 'node:module';
import { Command, CommanderError, Option } from 'commander';
import { addApprovalCommands } from './commands/approvals.js';
import { addEraseCommands } from './commands/erase.js';
import { addIntegrationCommands } from './commands/integrations.js';
import { addJobCommands } from './commands/jobs.js';
import { addKeyCommands } from './commands/keys.js';
import { addScaffoldCommands } from './commands/scaffold.js';
import { addScheduleCommands } from './commands/schedules.js';
import { addSendCommands } from './commands/send.js';
import { addStoreCommands } from './commands/stores.js';
import { addTokenCommands } from './commands/tokens.js';
import { addUpkeepCommands } from './commands/upkeep.js';
import { addUserCommands } from './commands/users.js';
import { mistake, reportError } from './outcome.js';
import type { Setup } from './project.js';
import { CommandRunner } from './runner.js';
import { addStartCommand } from './start.js';

const GETTING_STARTED = `
To begin, in an empty folder:
  storejobs new plugin send-receipt
  storejobs test
  storejobs stores add acme
  storejobs start
  storejobs schedule send-receipt orderId=1001 --wait     (in another terminal)

Exit codes: 0 done, 1 refused, 2 a job, test or check went badly, 3 no database.`;

function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('storejobs/package.json') as { version: string };
  return new Command('storejobs')
    .description('Background jobs for a multi-tenant commerce platform.')
    .version(version)
    .option('-c, --config <file>', 'in place of the nearest storejobs.config.ts')
    .addOption(new Option('--database-url <url>', 'the PostgreSQL to use').env('DATABASE_URL'))
    .option('--data-folder <folder>', 'where the private database is; .storejobs by default')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError() {} })
    .exitOverride()
    .addHelpText('after', GETTING_STARTED);
}

function flushed(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((done) => stream.write('', done));
}

/** Runs the command line, and exits. A mistake of the user's gets a message and no stack trace. */
export async function runProgram(setup?: Setup): Promise<never> {
  // A variable that is set but empty means the same as none. An empty HOST would listen on every address.
  for (const name of ['PORT', 'HOST', 'DATABASE_URL', 'METRICS_TOKEN']) {
    if (process.env[name]?.trim() === '') delete process.env[name];
  }
  // A reader such as `head` may leave before the output ends.
  process.stdout.on(
    'error',
    (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || reportError(error, false),
  );

  const program = createProgram();
  const runner = new CommandRunner(program, setup);
  addStartCommand(program, runner);
  addSendCommands(program, runner);
  addJobCommands(program, runner);
  addApprovalCommands(program, runner);
  addScheduleCommands(program, runner);
  addStoreCommands(program, runner);
  addIntegrationCommands(program, runner);
  addEraseCommands(program, runner);
  addKeyCommands(program, runner);
  addUserCommands(program, runner);
  addTokenCommands(program, runner);
  addScaffoldCommands(program, runner);
  addUpkeepCommands(program, runner);

  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) reportError(error, runner.asJson);
    else if (error.exitCode === 0 || error.code === 'commander.help') process.exitCode = error.exitCode;
    else reportError(mistake(`${error.message}\nAdd --help to see what the command takes.`), runner.asJson);
  }
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  // A hosted service that overran, or whatever the config file opened, may be holding the process open.
  process.exit();
}
