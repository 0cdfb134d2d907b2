import { type Command, InvalidArgumentError } from 'commander';
import { tidyWord } from '../../../platform/calendar/typed-text.js';
import { isStoreJobsError, messageOf } from '../../../platform/contract/errors.js';
import type { JobPage, JobSummary } from '../../../platform/contract/job-list.js';
import { JOB_STATES, type JobState } from '../../../platform/contract/job.js';
import type { JobFilter } from '../../../platform/queue/job-finder.js';
import { isBlankSearch } from '../../../platform/queue/search-text.js';
import type { StoreActions } from '../../actions/index.js';
import { emptyTally, JOB_ACTIONS, type Repeat, type Tally } from '../../actions/jobs.js';
import { integerFrom, parseDuration } from '../arguments.js';
import type { Client } from '../client.js';
import { EXIT, mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { describeJob, shownJob } from '../shown-job.js';
import { brief, counted, table, withProgress } from '../terminal.js';
import { addFileCommands } from './files.js';

type Change = 'retry' | 'cancel';

const DONE = { retry: 'Retried', cancel: 'Cancelled' };
const LEFT_OUT = {
  workDone:
    'whose work may have been done before the cancellation took effect. To do it again, add --repeat.',
  overtaken: 'that a later one with the same ordering key has overtaken.',
  parentCancelled: 'whose parent is cancelled. Retry that first.',
  parentDeleted: 'whose parent has been deleted or has expired.',
  erased: 'whose data has been erased.',
};

interface RetryFlags extends Repeat {
  fromStep?: string;
}

interface FilterFlags extends StoreFlag, RetryFlags {
  state?: JobState[];
  job?: string;
  search?: string;
  everywhere?: boolean;
  since?: number;
}

function parseStates(text: string, earlier: JobState[] = []): JobState[] {
  const states = text.split(',').map((word) => JOB_STATES.find((state) => state === tidyWord(word)));
  if (states.every((state) => state !== undefined)) return [...new Set([...earlier, ...states])];
  throw new InvalidArgumentError(`The states are ${JOB_STATES.join(', ')}.`);
}

function parseSearch(text: string): string {
  // An empty shell variable must not widen `--all` to every job.
  if (!isBlankSearch(text)) return text;
  throw new InvalidArgumentError('Give some text to look for.');
}

function filterCommand(jobs: Command, usage: string, description: string): Command {
  return storeCommand(jobs, usage, description)
    .option('--state <states>', `with commas between: ${JOB_STATES.join(', ')}`, parseStates)
    .option('--job <job>', "a job's name or type ID")
    .option('--search <text>', 'a whole value or whole words; * stands for any text', parseSearch)
    .option('--everywhere', 'search all of each job, even if lookup fields match')
    .option('--since <duration>', 'made or ended within this time, such as 2h', parseDuration);
}

async function filterOf(client: Client, flags: FilterFlags, states: readonly JobState[]): Promise<JobFilter> {
  return {
    states: flags.state ?? states,
    jobTypeId: flags.job === undefined ? undefined : (await client.jobType(flags.job)).jobTypeId,
    search: flags.search,
    searchIn: flags.everywhere ? 'everything' : undefined,
    from: flags.since === undefined ? undefined : new Date(Math.max(Date.now() - flags.since, 0)),
  };
}

function matchesInWords({ matches }: JobSummary): string {
  return matches
    .map(({ place, field = place, before, text, after }) => `${field}: ${before}${text}${after}`)
    .join('; ');
}

function linesUnderList({ jobs, next, count, searchedIn }: JobPage): string[] {
  const total = `${count!.isExact ? '' : 'more than '}${counted(count!.value, 'job')}`;
  return [
    ...(jobs.length > 0 ? [`Showing ${jobs.length.toLocaleString('en')} of ${total}.`] : []),
    ...(searchedIn === 'lookupFields'
      ? ['Only lookup fields were searched. For everything else too, add: --everywhere']
      : []),
    ...(next === undefined ? [] : [`For more, add: --cursor=${next}`]),
  ];
}

async function list(
  client: Client,
  flags: FilterFlags & { limit: number; cursor?: string },
): Promise<Outcome> {
  const { jobs } = await client.store(flags.store);
  const filter = await filterOf(client, flags, JOB_STATES);
  const page = await jobs.find(filter, { cursor: flags.cursor, limit: flags.limit, count: true });
  const lines = table(
    page.jobs,
    {
      ID: (job) => job.id,
      JOB: (job) => brief(job.name),
      STATE: ({ state, undoing, undoFailed }) =>
        state + (undoFailed ? ', undo failed' : undoing ? ', undoing' : ''),
      TIME: (job) => job.at,
      DATA: ({ dataPreview = {}, data = dataPreview }) =>
        brief(
          Object.entries(data)
            .map((pair) => pair.join('='))
            .join(' '),
        ),
      ERROR: (job) => brief(job.error),
      ...(page.searchedIn && { 'FOUND IN': (job: JobSummary) => brief(matchesInWords(job)) }),
    },
    'No jobs match.',
  );
  return { json: page, lines: [...lines, ...linesUnderList(page)] };
}

async function showJob(client: Client, id: string, flags: StoreFlag): Promise<Outcome> {
  return describeJob(await shownJob(await client.store(flags.store), id));
}

/** Adds the job to the tally, or gives the reason why it cannot be changed. */
async function changeOne(store: StoreActions, change: Change, id: string, flags: RetryFlags, tally: Tally) {
  try {
    const { fromStep } = flags;
    const job = await (fromStep === undefined
      ? store.jobs.changeOne(change, id, flags)
      : store.steps.retryOne(id, fromStep, flags));
    if (!job?.isChanged) {
      const why = job?.undoing ? 'its steps are being undone' : `its state is ${job?.state ?? 'deleted'}`;
      return `Job ${id} cannot be ${DONE[change].toLowerCase()}${fromStep === undefined ? '' : ' from a step'}: ${why}.`;
    }
    tally.changed += 1;
    const isUndoing = change === 'cancel' && job.undoing !== undefined;
    if (job.stopRequested || isUndoing) tally.stopping += 1;
    if (isUndoing) tally.undoing += 1;
    return undefined;
  } catch (error) {
    if (isStoreJobsError(error, 'work_done')) return `${error.message} To do that, add --repeat.`;
    if (
      (['order_passed', 'parent_gone', 'job_erased', 'unknown_step'] as const).some((code) =>
        isStoreJobsError(error, code),
      )
    )
      return messageOf(error);
    throw error;
  }
}

function linesOf(change: Change, tally: Tally): string[] {
  const { changed, stopping, undoing } = tally;
  const causes = (Object.keys(LEFT_OUT) as (keyof typeof LEFT_OUT)[]).filter((cause) => tally[cause] > 0);
  const lines = causes.map((cause) => `Left out ${counted(tally[cause], 'job')} ${LEFT_OUT[cause]}`);
  if (stopping === 0 || changed > stopping)
    lines.push(`${DONE[change]} ${counted(changed - stopping, 'job')}.`);
  if (stopping > undoing)
    lines.push(
      `Asked ${counted(stopping - undoing, 'running job')} to stop. The work may still be finished.`,
    );
  if (undoing > 0)
    lines.push(`Cancelling ${counted(undoing, 'job')}, whose finished steps are undone first.`);
  return lines;
}

async function changeListed(
  store: StoreActions,
  change: Change,
  ids: string[],
  flags: RetryFlags,
): Promise<Outcome> {
  const jobs = await Promise.all([...new Set(ids)].map((id) => shownJob(store, id)));
  const tally = emptyTally();
  const refused: { id: string; reason: string }[] = [];
  // A parent has a lower id than its children, and must be retried before them.
  for (const { id } of jobs.sort((a, b) => Number(a.id) - Number(b.id))) {
    const reason = await changeOne(store, change, id, flags, tally);
    if (reason !== undefined) refused.push({ id, reason });
  }
  return {
    json: { changed: tally.changed, stopping: tally.stopping, refused },
    lines: [...refused.map(({ reason }) => reason), ...linesOf(change, tally)],
    exitCode: refused.length > 0 ? EXIT.badNews : 0,
  };
}

async function changeAll(
  client: Client,
  store: StoreActions,
  change: Change,
  flags: FilterFlags,
): Promise<Outcome> {
  const allowed = JOB_ACTIONS[change];
  if (flags.state?.some((state) => !allowed.includes(state))) {
    throw mistake(`"${change} --all" is for jobs in these states: ${allowed.join(', ')}.`);
  }
  // A job that someone cancelled comes back only if that is asked for.
  const filter = await filterOf(client, flags, change === 'retry' ? ['failed'] : allowed);
  const subject = [flags.job ?? '*', ...filter.states].join(' · ');
  let changed = 0;
  const onProgress = (count: number) => (changed = count);
  const status = () => `${DONE[change]} ${counted(changed, 'job')}`;
  const tally = await withProgress(
    status,
    store.jobs.changeMatching(change, filter, {
      subject,
      onProgress,
      repeat: flags.repeat,
    }),
  );
  const { workDone, overtaken, parentCancelled, parentDeleted, erased } = tally;
  const leftOut = { workDone, overtaken, parentCancelled, parentDeleted, erased };
  return {
    json: { changed: tally.changed, stopping: tally.stopping, refused: [], leftOut },
    lines: linesOf(change, tally),
  };
}

async function skip(client: Client, typedId: string, flags: StoreFlag): Promise<Outcome> {
  const store = await client.store(flags.store);
  const { id } = await shownJob(store, typedId);
  const skipped = (await store.skip(id)) === true;
  const line = skipped ? `Skipped job ${id}. Any jobs behind it go on.` : `Job ${id} holds up no other jobs.`;
  return { json: { id, skipped }, lines: [line], exitCode: skipped ? 0 : EXIT.badNews };
}

async function retryUndos(client: Client, id: string, flags: StoreFlag): Promise<Outcome> {
  const store = await client.store(flags.store);
  await shownJob(store, id);
  const retried = (await store.steps.retryUndos(id))?.undoing !== undefined;
  const line = retried
    ? `The failed undos of job ${id} will be tried again.`
    : `Job ${id} has not ended with a failed undo.`;
  return { json: { id, retried }, lines: [line], exitCode: retried ? 0 : EXIT.badNews };
}

function changing(change: Change) {
  return async (client: Client, ids: string[], flags: FilterFlags & { all?: boolean }): Promise<Outcome> => {
    const hasFilter = (flags.state ?? flags.job ?? flags.search ?? flags.since) !== undefined;
    const isClear = flags.all ? ids.length === 0 : ids.length > 0 && !hasFilter;
    if (!isClear) throw mistake("Give either the jobs' ids, or --all with any filters.");
    if (flags.all && flags.fromStep !== undefined)
      throw mistake("--from-step needs the jobs' ids, and not --all.");
    const store = await client.store(flags.store);
    return flags.all ? changeAll(client, store, change, flags) : changeListed(store, change, ids, flags);
  };
}

/** `jobs` and `plugins`. */
export function addJobCommands(program: Command, runner: CommandRunner): void {
  const jobs = program.command('jobs').description("List, show, retry and cancel a store's jobs.");
  filterCommand(jobs, 'list', 'List jobs, the latest first.')
    .option('--limit <number>', 'how many to show', integerFrom(1, 10_000), 20)
    .option('--cursor <cursor>', 'go on from an earlier list')
    .action(runner.withClient(list));
  storeCommand(
    jobs,
    'show <id>',
    "Show a job's data, steps, result, errors and log, or why it is waiting.",
  ).action(runner.withClient(showJob));
  filterCommand(jobs, 'retry [ids...]', 'Run failed, cancelled or scheduled jobs now.')
    .option('--all', 'every failed job that matches the filters')
    .option('--repeat', 'also a cancelled job that may have run to its end')
    .option('--from-step <name>', 'also do this step again, and all that began after it')
    .action(runner.withClient(changing('retry')));
  storeCommand(jobs, 'retry-undos <id>', "Try a job's failed undos again, and do none of its work.").action(
    runner.withClient(retryUndos),
  );
  filterCommand(jobs, 'cancel [ids...]', 'Cancel waiting jobs, and tell running ones to stop.')
    .option('--all', 'every unfinished job that matches the filters')
    .action(runner.withClient(changing('cancel')));
  storeCommand(jobs, 'skip <id>', 'Let the ordered jobs behind a failed one go on without it.').action(
    runner.withClient(skip),
  );
  addFileCommands(jobs, runner);

  const plugins = program.command('plugins').description('List the job types.');
  plugins
    .command('list')
    .description('List the registered job types, and whether a live node runs each.')
    .action(
      runner.withClient(async (client) => {
        const types = await client.jobTypes();
        const lines = table(
          types,
          {
            'TYPE ID': (type) => type.jobTypeId,
            NAME: (type) => type.name,
            RECURRING: (type) => (type.recurring ? type.context : 'no'),
            SERVED: (type) => (type.served ? 'yes' : 'no'),
            'MERCHANTS MAY': (type) => type.merchantsMay.join(', ') || 'nothing',
          },
          'There are no plugins yet. Make one with: storejobs new plugin <name>',
        );
        return { json: types, lines };
      }),
    );
}
