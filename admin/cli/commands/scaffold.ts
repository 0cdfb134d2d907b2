import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { tidy } from '../../../platform/calendar/typed-text.js';
import { mistake, type Outcome } from '../outcome.js';
import { runTests } from '../run-tests.js';
import type { CommandRunner } from '../runner.js';
import { CONFIG_TEMPLATE, pluginFiles, type PluginName } from '../templates.js';

/** Folders that the plugin loader passes over. */
const SKIPPED_FOLDERS = ['test', 'tests', 'node-modules'];
/** Names that the templates use themselves. */
const TAKEN_CLASS_NAMES = ['Data', 'JobData', 'JobContext', 'JobSchedule', 'Promise', 'Object'];

/** "send receipt", "send-receipt" and "SendReceipt" give the same name. */
export function pluginNameOf(typed: string): PluginName {
  const text = tidy(typed);
  if (text.length > 60 || !/^\p{L}[\p{L}\p{M}\p{Nd} _-]*$/u.test(text)) {
    throw mistake(
      "A plugin's name starts with a letter, and has up to 60 letters, digits, spaces or hyphens.",
    );
  }
  const words = text.split(/[ _-]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u).filter(Boolean);
  const lower = words.map((word) => word.toLowerCase());
  const capitalised = (word: string) => word.replace(/^./u, (first) => first.toUpperCase());
  const className = lower.map(capitalised).join('');
  const folder = lower.join('-');
  return {
    title: capitalised(lower.join(' ')),
    className: TAKEN_CLASS_NAMES.includes(className) ? `${className}Job` : className,
    folder: SKIPPED_FOLDERS.includes(folder) ? `${folder}-job` : folder,
  };
}

async function newPlugin(runner: CommandRunner, words: string[], recurring: boolean): Promise<Outcome> {
  const name = pluginNameOf(words.join(' '));
  const { baseFolder } = runner.locate();
  const parent = join(baseFolder, 'plugins');
  const folder = join(parent, name.folder);
  if (existsSync(folder)) throw mistake(`${folder} already exists. Choose another name.`);
  await mkdir(folder, { recursive: true });
  const files: string[] = [];
  for (const [file, text] of Object.entries(pluginFiles(name, recurring))) {
    await writeFile(join(folder, file), text);
    files.push(relative('.', join(folder, file)));
  }

  const run = recurring ? 'schedules list' : `schedule ${name.folder} orderId=1001`;
  const lines = [...files.map((file) => `Created ${file}`), '', 'Test it:  npx storejobs test'];
  lines.push(`Run it:   npx storejobs start, and then npx storejobs ${run}`);
  const { plugins = [] } = await runner.project();
  if (!plugins.some((source) => typeof source === 'string' && resolve(baseFolder, source) === parent)) {
    lines.push(`First add './plugins' to "plugins" in the config file.`);
  }
  return { json: { name: name.title, files }, lines };
}

async function newConfig(runner: CommandRunner): Promise<Outcome> {
  const { baseFolder, configFile = join(baseFolder, 'storejobs.config.ts') } = runner.locate();
  if (existsSync(configFile)) throw mistake(`${configFile} already exists.`);
  await mkdir(join(baseFolder, 'plugins'), { recursive: true });
  await writeFile(configFile, CONFIG_TEMPLATE);
  const file = relative('.', configFile);
  return { json: { files: [file] }, lines: [`Created ${file}`] };
}

/** `new` and `test`. */
export function addScaffoldCommands(program: Command, runner: CommandRunner): void {
  const make = program.command('new').description('Scaffold a plugin or the config file.');
  make
    .command('plugin <name...>')
    .description('Make plugins/<name>, with a fresh type ID and a passing test.')
    .option('--recurring', 'a job that runs on a schedule in each store')
    .action(
      runner.reporting((words: string[], flags: { recurring?: boolean }) =>
        newPlugin(runner, words, flags.recurring ?? false),
      ),
    );
  make
    .command('config')
    .description('Make storejobs.config.ts.')
    .action(runner.reporting(() => newConfig(runner)));
  program
    .command('test [paths...]')
    .description("Run the *.test.ts files under plugins/ with Node's test runner.")
    .action((paths: string[]) =>
      runTests(paths.length > 0 ? paths : [join(runner.locate().baseFolder, 'plugins')]),
    );
}
