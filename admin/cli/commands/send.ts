import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { DataError, StoreJobsError } from '../../../platform/contract/errors.js';
import type { PublishOptions } from '../../../platform/contract/events.js';
import type { StoreActions } from '../../actions/index.js';
import { MOST_JOBS_PER_CALL } from '../../actions/send.js';
import {
  integerFrom,
  parseDuration,
  parseInstant,
  parseLocalTime,
  parsePairs,
  repeated,
} from '../arguments.js';
import { attachedFiles } from '../attachments.js';
import type { Client } from '../client.js';
import { type Items, readItems } from '../data-file.js';
import { EXIT, mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { describeJob, progressOf, shownJob } from '../shown-job.js';
import { counted, withProgress } from '../terminal.js';

const MOST_EVENTS = 100_000;
const POLL_MS = 200;
const FILE_HELP = 'JSON or JSON lines, with an object for each; - reads standard input';

interface ScheduleFlags extends StoreFlag {
  file?: string;
  attach?: string[];
  at?: Date;
  atLocal?: string;
  in?: number;
  priority?: number;
  dataVersion?: number;
  key?: string;
  after?: string;
  orderKey?: string;
  hold?: boolean;
  wait?: boolean;
  timeout?: number;
}

interface PublishFlags extends StoreFlag, Pick<PublishOptions, 'exchange' | 'mandatory' | 'idempotencyKey'> {
  file?: string;
  header?: string[];
}

/** Says which line of the file an error in the data is on. `index` is for an item that was not sent in a list. */
function withLineNumber(error: unknown, items: Items, index = 0): unknown {
  if (!(error instanceof DataError)) return error;
  return new StoreJobsError(error.code, items.placeOf(error.index ?? index) + error.messageWithoutIndex);
}

async function waitFor(store: StoreActions, id: string, timeoutMs = Infinity): Promise<Outcome> {
  const endsAt = performance.now() + timeoutMs;
  let job = await shownJob(store, id);
  async function poll(): Promise<void> {
    while (!job.finishedAt && performance.now() < endsAt) {
      await sleep(POLL_MS);
      job = await shownJob(store, id);
    }
  }
  await withProgress(
    () => `Job ${id} is ${job.state}. ${job.waiting?.message ?? progressOf(job) ?? ''}`,
    poll(),
  );
  return { ...describeJob(job), exitCode: job.state === 'succeeded' ? 0 : EXIT.badNews };
}

async function schedule(
  client: Client,
  name: string,
  pairs: string[],
  flags: ScheduleFlags,
): Promise<Outcome> {
  const store = await client.store(flags.store);
  const { jobTypeId, ...type } = await client.jobType(name);
  const files = flags.attach && attachedFiles(flags.attach, flags.file === '-');
  const items = await readItems(pairs, flags.file, MOST_JOBS_PER_CALL);
  const { data } = items;
  const { key, priority, after, orderKey } = flags;
  const waits = flags.wait || flags.timeout !== undefined;
  if (data.length > 1 && (key !== undefined || waits)) {
    throw mistake(`--key and --wait are for one job, and the file has ${counted(data.length, 'item')}.`);
  }

  if (data.length !== 1 && files)
    throw mistake(`--attach is for one job, and the file has ${counted(data.length, 'item')}.`);
  if (flags.hold && orderKey === undefined) throw mistake('--hold needs --order-key.');
  const onFailure = flags.hold ? ('hold' as const) : undefined;
  const options = {
    runAt: flags.at,
    runAtLocal: flags.atLocal,
    delayMs: flags.in,
    priority,
    after,
    orderKey,
    onFailure,
    dataVersion: flags.dataVersion,
  };
  const storing =
    data.length === 1
      ? store.send.job(jobTypeId, data[0], { ...options, key, files })
      : store.send.jobs(jobTypeId, data, options);
  const ids = await withProgress(() => `Storing ${counted(data.length, 'job')}`, storing).catch(
    (error: unknown) => Promise.reject(withLineNumber(error, items)),
  );
  if (waits) return waitFor(store, ids[0]!, flags.timeout);

  const what = ids.length === 1 ? `job ${ids[0]}` : counted(ids.length, 'job');
  const lines = [`Scheduled ${what} (${type.name}) in the store "${store.tenantId}".`];
  if (!type.served) lines.push('No live node runs this job, so it waits. Start one with: storejobs start');
  return { json: { ids }, lines };
}

async function publish(
  client: Client,
  routingKey: string,
  pairs: string[],
  flags: PublishFlags,
): Promise<Outcome> {
  const store = await client.store(flags.store);
  const items = await readItems(pairs, flags.file, MOST_EVENTS);
  const { exchange, mandatory, idempotencyKey } = flags;
  if (items.data.length > 1 && idempotencyKey !== undefined) {
    throw mistake(
      `--idempotency-key is for one event, and the file has ${counted(items.data.length, 'item')}.`,
    );
  }
  const options = { exchange, mandatory, idempotencyKey, headers: flags.header && parsePairs(flags.header) };
  // In a project that has never started, this registers the subscribers.
  await client.jobTypes();

  const made: string[][] = [];
  const publishing = client.platform.knex.transaction(async (transaction) => {
    for (const data of items.data)
      made.push(await store.send.event(routingKey, data, { ...options, transaction }));
  });
  await withProgress(() => `Publishing: ${made.length} of ${items.data.length}`, publishing).catch(
    (error: unknown) => Promise.reject(withLineNumber(error, items, made.length)),
  );

  const ids = made.flat();
  const listed = made.length === 1 && ids.length > 0 ? `: ${ids.join(', ')}` : '';
  const lines = [
    `Published ${counted(made.length, 'event')}, which made ${counted(ids.length, 'job')}${listed}.`,
  ];
  if (ids.length === 0)
    lines.push('No plugin subscribes to it. A new one does once a node has started with it.');
  return { json: { events: made.length, ids }, lines };
}

/** `schedule` and `publish`. */
export function addSendCommands(program: Command, runner: CommandRunner): void {
  storeCommand(program, 'schedule', 'Schedule a job, or one for each item of a file.')
    .argument('<job>', "the job's name or type ID")
    .argument('[key=value...]', "the job's data")
    .option('-f, --file <path>', FILE_HELP)
    .addOption(
      new Option('--at <time>', 'not before this time, such as 2030-01-31T09:00+01:00')
        .argParser(parseInstant)
        .conflicts('in'),
    )
    .addOption(
      new Option('--at-local <time>', "not before the store's clock shows this, such as 2030-01-31T09:00")
        .argParser(parseLocalTime)
        .conflicts(['at', 'in']),
    )
    .option('--in <duration>', 'not before this long from now, such as 15m', parseDuration)
    .option(
      '--attach <name=path>',
      'give the job a file; repeat it for more; the path - reads standard input',
      repeated,
    )
    .option(
      '--data-version <number>',
      "the job's dataVersion that the data was written for",
      integerFrom(1, 2 ** 31 - 1),
    )
    .option('--priority <number>', 'from -1000 to 1000; higher starts first', integerFrom(-1000, 1000))
    .option('--key <key>', 'keep to one waiting job under this key')
    .option('--order-key <key>', 'run in turn with the other jobs that have this key')
    .option('--hold', 'if it fails for good, keep its turn until it is retried or skipped')
    .option('--after <id>', 'run once that job has succeeded')
    .option('--wait', 'wait for the job to end and show it; exit with 2 unless it succeeded')
    .option('--timeout <duration>', 'wait, but for this long at most', parseDuration)
    .addHelpText(
      'after',
      '\nExamples:\n  storejobs schedule send-receipt orderId=1001 --store acme --wait' +
        '\n  storejobs schedule import-prices --attach list=prices.csv' +
        '\n  storejobs schedule send-receipt --file orders.jsonl --in 15m',
    )
    .action(runner.withClient(schedule));

  storeCommand(program, 'publish', 'Publish an event, or one for each item of a file.')
    .argument('<routing-key>', 'such as order.web.paid')
    .argument('[key=value...]', "the event's data")
    .option('-f, --file <path>', FILE_HELP)
    .option('--exchange <name>', 'in place of the default one')
    .option('--header <key=value>', 'a header; repeat it for more', repeated)
    .option('--mandatory', 'refuse an event that would make no job')
    .option('--idempotency-key <key>', 'repeating the command with this key publishes nothing')
    .addHelpText('after', '\nExample:\n  storejobs publish order.web.paid orderId=1001 --store acme')
    .action(runner.withClient(publish));
}
