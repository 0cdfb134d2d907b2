import type { Command } from 'commander';
import { show } from '../../../platform/calendar/typed-text.js';
import type { ShownJob } from '../../actions/jobs.js';
import { integerFrom } from '../arguments.js';
import type { Client } from '../client.js';
import { EXIT, mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { shownJob } from '../shown-job.js';
import { table } from '../terminal.js';

async function list(client: Client, flags: StoreFlag & { limit: number; cursor?: string }): Promise<Outcome> {
  const { approvals, next } = await (await client.store(flags.store)).approvals.list(flags);
  const lines = table(
    approvals,
    {
      ID: (each) => each.jobId,
      JOB: (each) => each.name,
      STEP: (each) => each.step,
      UNTIL: (each) => each.until,
      QUESTION: (each) => each.question,
    },
    'Nothing waits for an approval.',
  );
  if (next !== undefined) lines.push(`For more, add: --cursor=${next}`);
  return { json: { approvals: approvals.map(({ no: _no, ...approval }) => approval), next }, lines };
}

function onlyOpenApproval({ id, steps }: ShownJob): string {
  const open = steps.filter(({ kind, state }) => kind === 'approval' && state === 'waiting');
  if (open.length === 1) return open[0]!.name;
  if (open.length === 0) throw mistake(`Job ${id} is not waiting for an approval.`);
  const some = open.slice(0, 5).map(({ name }) => `"${show(name)}"`);
  throw mistake(
    `Job ${id} waits for ${open.length} approvals. Name one after the id, such as ${some.join(' or ')}.`,
  );
}

function deciding(approved: boolean) {
  return async (
    client: Client,
    typedId: string,
    name: string | undefined,
    flags: StoreFlag & { comment?: string },
  ): Promise<Outcome> => {
    const store = await client.store(flags.store);
    const job = await shownJob(store, typedId);
    const step = name ?? onlyOpenApproval(job);
    const decided =
      (await store.approvals.decide(job.id, step, { approved, comment: flags.comment })) === true;
    const what = `"${show(step)}" of job ${job.id}`;
    return {
      json: { id: job.id, step, approved, decided },
      lines: [
        decided
          ? `${approved ? 'Approved' : 'Rejected'} ${what}.`
          : `The approval ${what} is no longer open.`,
      ],
      exitCode: decided ? 0 : EXIT.badNews,
    };
  };
}

/** `approvals`. */
export function addApprovalCommands(program: Command, runner: CommandRunner): void {
  const approvals = program
    .command('approvals')
    .description("List and decide what a store's jobs have asked.");
  storeCommand(approvals, 'list', 'List the open approvals, those of the oldest jobs first.')
    .option('--limit <number>', 'how many to show', integerFrom(1, 10_000), 20)
    .option('--cursor <cursor>', 'go on from an earlier list')
    .action(runner.withClient(list));
  for (const [verb, answer] of [
    ['approve', 'yes'],
    ['reject', 'no'],
  ]) {
    storeCommand(approvals, verb!, `Answer a job's question with ${answer}.`)
      .argument('<id>', "the job's id")
      .argument('[step]', "the step's name; needless if the job has one open approval")
      .option('--comment <text>', 'for the job, its page and the audit trail')
      .action(runner.withClient(deciding(verb === 'approve')));
  }
}
