import type { Database } from '../database/database.js';
import { listTypeRights, merchantRightsOf } from '../plugins/merchant-rights.js';
import {
  describeJobs,
  type Finding,
  type JobInErasure,
  type JobToCancel,
  type LeftWork,
  listFormsLeft,
} from './erasures.js';
import { JoinedKeys, type UnsureKey } from './joined-keys.js';
import type { Marks } from './marks.js';
import type { Owned } from './owned.js';
import {
  ALERT_COPIES,
  IN_ALERT_COPY,
  type Place,
  RECORDS,
  SOURCES,
  UNFINISHED,
  UNFINISHED_ALERT_JOBS,
} from './places.js';
import type { Texts } from './row-texts.js';
import { type Match, Scanner } from './scanner.js';
import type { Values } from './values.js';

const PLATFORM = 0;
const JOBS_AT_ONCE = 200;

/** What is to be erased, where, and with whose rights. */
export interface Request {
  readonly tenant: number;
  readonly tenantId: string;
  readonly values: Values;
  readonly byMerchant: boolean;
  /** Passes add to it. */
  readonly owned: Owned;
}

/** What a pass does about what it finds. A preview only counts. */
export interface Effects {
  /** Records findings, and cancels jobs. Gives those of them that have not ended yet. */
  note(findings: Finding[], toCancel: JobToCancel[]): Promise<number[]>;
  /** Erases rows, and marks the jobs that worked from them. False if some had been locked or changed. */
  write(tenant: number, place: Place, rows: Match[], jobs: JobInErasure[]): Promise<boolean>;
  /** Gives an unfinished job data in its own row: this, or else a copy of what it shares. False if it was out of reach. */
  giveOwnData(tenant: number, id: number, data?: string): Promise<boolean>;
}

/** Goes once through everything that a store has. */
export class Pass {
  /** Whether it has met nothing to erase, but for what it leaves to the operator. */
  isClean = true;
  /** Whether it has erased all that it met, with the same exception. */
  isComplete = true;
  /** Whether it has found more that is the customer's, with which the next pass may decide otherwise about keys or copies. */
  mayKnowMore = false;
  private readonly keys: JoinedKeys;
  private readonly leftJobs = new Map<number, JobInErasure>();
  private readonly leftSchedules: number[] = [];
  private readonly leftLines = new Set<string>();
  /** Whether the current stage has rows that must be read again although they do not change. */
  private hasPassedOver = false;
  /** Whether the current stage has a value inside a longer word, in a text that is not a key. */
  private hasJoinedTexts = false;

  private constructor(
    private readonly database: Database,
    private readonly request: Request,
    private readonly effects: Effects,
    private readonly hidden: readonly number[],
    /** The types whose jobs it may not cancel. */
    private readonly spared: readonly number[],
  ) {
    this.keys = new JoinedKeys(request.values, request.owned);
  }

  static async begin(database: Database, request: Request, effects: Effects): Promise<Pass> {
    const types = await database.call(listTypeRights, {});
    for (const form of await database.call(listFormsLeft, { tenant: request.tenant }))
      request.owned.forms.add(form);
    const without = (right: 'see' | 'cancel') =>
      types.filter((type) => !merchantRightsOf(type).includes(right)).map(({ no }) => no);
    return new Pass(database, request, effects, without('see'), request.byMerchant ? without('cancel') : []);
  }

  /** The jobs and schedules that it has left whole. A schedule has no `job`. */
  get left(): LeftWork[] {
    const jobs = [...this.leftJobs.values()].map(({ id, type }) => ({ job: id, type }));
    const schedules = this.leftSchedules.map((type) => ({ job: null, type }));
    return [...jobs, ...schedules].map((work) => ({ ...work, hidden: this.hidden.includes(work.type) }));
  }

  /** The keys that it has left because they may be someone else's. */
  get unsure(): UnsureKey[] {
    return this.keys.unsure((job) => this.leftJobs.has(job));
  }

  /** The forms of those that it has left as copies. The keys themselves have gone, so later erasures need these. */
  get formsLeft(): string[] {
    return [...this.keys.formsLeft];
  }

  /** `onProgress` is given the share of the store that has been read. */
  async run(marks: Marks, signal?: AbortSignal, onProgress?: (share: number) => void): Promise<void> {
    const { tenantId, values, owned } = this.request;
    const [ownedBefore, formsBefore] = [owned.size, owned.forms.size];
    let partsRead = 0;
    const onPartRead = () => onProgress?.(Math.min((partsRead += 1) / partsInAll, 1));
    const scannerOf = (tenant: number) =>
      new Scanner(this.database, values, { tenant, tenantId, hidden: this.hidden }, signal, onPartRead);
    const [store, platform] = [scannerOf(this.request.tenant), scannerOf(PLATFORM)];
    const mark = await store.mark();
    const inUse = await store.inUse([...SOURCES, ...RECORDS]);
    const partsInAll: number = onProgress ? await store.countParts(inUse) : 1;
    const stageOf = (place: Place) => async (since?: string) => {
      if (!inUse.includes(place)) return;
      for await (const rows of store.matches(place, since))
        await this.eraseRows(place, this.concerning(rows));
    };
    const stages: ((since?: string) => Promise<void>)[] = [
      ...SOURCES.map(stageOf),
      (since) => this.stopJobs(store, since),
      ...RECORDS.map(stageOf),
      (since) => this.eraseAlertCopies(platform, since),
    ];

    for (const [index, stage] of stages.entries()) {
      this.hasPassedOver = this.hasJoinedTexts = false;
      await stage(marks.since(index));
      if (!this.hasPassedOver) marks.set(index, mark);
      if (this.hasJoinedTexts) marks.noteJoinedText(index);
    }
    const mayFindCopies = owned.forms.size > formsBefore && marks.reopenJoinedTexts();
    this.mayKnowMore = mayFindCopies || (this.keys.areAnyLeft && owned.size > ownedBefore);
    this.isClean &&= !this.mayKnowMore;
  }

  private async stopJobs(scanner: Scanner, since?: string): Promise<void> {
    for await (const group of scanner.unfinishedJobs(UNFINISHED, since)) {
      const found = this.concerning(group);
      const byId = await this.describe(found.map(({ id }) => id));
      const rows = found.flatMap((row) => (byId.has(row.id) ? [{ ...row, job: byId.get(row.id)! }] : []));
      const concerned = rows.flatMap(({ erased, job }) =>
        erased.size > 0 && !this.leaves(job) ? [job] : [],
      );
      for (const { id } of concerned) this.request.owned.add('jobs', id);
      const taken = rows
        .flatMap((row) => this.decide({}, row, [row.job]))
        .flatMap((row) => this.keys.take({ place: {}, row, jobs: [row.job] }));
      this.isClean &&= concerned.length === 0;
      await this.cancel(concerned, [...this.findingsOf(concerned), ...taken]);
    }
  }

  /** The operator must still get these alerts, so their jobs go on. */
  private async eraseAlertCopies(scanner: Scanner, since?: string): Promise<void> {
    const decided = <Row extends Texts>(rows: Row[]) =>
      this.concerning(rows).flatMap((row) => this.decide(IN_ALERT_COPY, { ...row, hidden: true }, []));
    for await (const jobs of scanner.unfinishedJobs(UNFINISHED_ALERT_JOBS, since)) {
      for (const { id, erased } of decided(jobs)) {
        this.isClean = false;
        if (!(await this.effects.giveOwnData(PLATFORM, id, erased.get('data')))) this.comeBack();
      }
    }
    for (const place of await scanner.inUse(ALERT_COPIES)) {
      for await (const rows of scanner.matches(place, since))
        await this.write(PLATFORM, place, decided(rows), []);
    }
  }

  /** Leaves out the rows that have a value only in a longer word which is not known as a key. */
  private concerning<Row extends Texts>(rows: readonly Row[]): Row[] {
    this.hasJoinedTexts ||= rows.some(({ joined }) => joined.length > 0);
    return rows.filter((row) => this.keys.concerns(row));
  }

  /** The row with the texts to write and the keys that those take, or nothing if it stays as it is. */
  private decide<Row extends Texts & Partial<Match>>(
    place: Partial<Place>,
    row: Row,
    jobs: readonly JobInErasure[],
  ): Row[] {
    const hidden = row.hidden === true || jobs.some(({ type }) => this.hidden.includes(type));
    const { erased, keys, leavesSome } = this.keys.decide({ place, row, jobs }, hidden);
    // More may be known by the next pass.
    if (leavesSome) this.hasPassedOver = true;
    return erased.size > 0 ? [{ ...row, erased, keys }] : [];
  }

  /** Notes that something could not be erased yet. */
  private comeBack(): void {
    this.hasPassedOver = true;
    this.isClean = this.isComplete = false;
  }

  private async eraseRows(place: Place, found: Match[]): Promise<void> {
    const byId = await this.describe(found.flatMap(({ jobs }) => jobs));
    const jobsOf = (row: Match) => row.jobs.flatMap((id) => byId.get(id) ?? []);
    // A job's files go wherever its value is, and it cannot work without them.
    const isInput = (row: Match) =>
      place.inputs?.some((name) => row.erased.has(name)) === true ||
      jobsOf(row).some(({ files }) => files > 0);

    // To lose a key stops a job or its retry, so only a job that has nothing more to lose is taken to be the customer's.
    for (const row of found.filter(({ erased }) => erased.size > 0)) {
      if (place.counted?.kind === 'events' && row.ref !== null) this.request.owned.add('events', row.ref);
      for (const job of jobsOf(row))
        if (isInput(row) ? !this.leaves(job) : job.hasSucceeded) this.request.owned.add('jobs', job.id);
    }
    const matches = found.flatMap((row) => this.decide(place, row, jobsOf(row)));

    const rows: Match[] = [];
    const concerned = new Set<JobInErasure>();
    const toStop = new Set<JobInErasure>();
    for (const row of matches) {
      const left = jobsOf(row).filter((job) => (isInput(row) ? this.leaves(job) : this.leftJobs.has(job.id)));
      for (const job of jobsOf(row).filter((each) => !left.includes(each))) {
        concerned.add(job);
        if (isInput(row)) toStop.add(job);
      }
      if (!this.leavesSchedule(row) && (await this.canDoWithout(place, row, left))) rows.push(row);
      else this.hasPassedOver = true;
    }

    const counted = rows.flatMap(({ ref, hidden }): Finding[] =>
      ref === null ? [] : [{ kind: place.counted!.kind, ref, hidden: hidden === true }],
    );
    const taken = rows.flatMap((row) => this.keys.take({ place, row, jobs: jobsOf(row) }));
    const stopping = await this.cancel(
      [...toStop],
      [...this.findingsOf([...concerned]), ...counted, ...taken],
    );
    // A job may need its data to undo its steps, and what it writes meanwhile is found by a later pass.
    const now = rows.filter((row) => !isInput(row) || !row.jobs.some((id) => stopping.has(id)));
    const ended = [...toStop].filter(({ id }) => !stopping.has(id));
    await this.write(this.request.tenant, place, now, ended);
  }

  /** Whether the jobs that are left whole can do without a row. An event's jobs can, once each has a copy of its data. */
  private async canDoWithout(place: Place, row: Match, left: readonly JobInErasure[]): Promise<boolean> {
    if (left.length === 0) return true;
    if (place.table !== 'job_data' || (row.ref === null && row.jobs.length === 1)) return false;
    for (const { id } of left) {
      if (await this.effects.giveOwnData(this.request.tenant, id)) continue;
      this.comeBack();
      return false;
    }
    return true;
  }

  private leavesSchedule({ makes }: Match): boolean {
    if (makes === null || !this.spared.includes(makes)) return false;
    this.leftSchedules.push(makes);
    return true;
  }

  /** Whether erasing what a job works from would cancel or skip work that the requester may not, and notes it if so. */
  private leaves(job: JobInErasure): boolean {
    const isSpared = ({ type }: { type: number }) => this.spared.includes(type);
    const isLeft =
      this.leftJobs.has(job.id) ||
      (job.isLive && isSpared(job)) ||
      job.dependants.some(isSpared) ||
      (job.holdsLine && (isSpared(job) || this.leftLines.has(job.order!)));
    if (!isLeft) return false;
    this.leftJobs.set(job.id, job);
    if (job.order !== null) this.leftLines.add(job.order);
    this.hasPassedOver = true;
    return true;
  }

  /** Cancels those that are unfinished, and what waits for a retry of those that have failed. Gives the ids yet to end. */
  private async cancel(jobs: readonly JobInErasure[], findings: Finding[]): Promise<Set<number>> {
    const targets = jobs.flatMap((job) => (job.isLive ? [job] : job.dependants));
    if (targets.length + findings.length === 0) return new Set();
    const toCancel = targets.map(({ id, type }) => ({ id, hidden: this.hidden.includes(type) }));
    const stopping = await this.effects.note(findings, toCancel);
    if (toCancel.length > 0) this.isClean = false;
    if (stopping.length > 0) this.comeBack();
    return new Set(stopping);
  }

  private async write(tenant: number, place: Place, rows: Match[], jobs: JobInErasure[]): Promise<void> {
    if (rows.length === 0) return;
    this.isClean = false;
    if (!(await this.effects.write(tenant, place, rows, jobs))) this.comeBack();
  }

  private findingsOf(jobs: readonly JobInErasure[]): Finding[] {
    return jobs.flatMap(({ id: ref, type, files }): Finding[] => {
      const job: Finding = { kind: 'jobs', ref, hidden: this.hidden.includes(type) };
      return files === 0 ? [job] : [job, { ...job, kind: 'files', amount: files }];
    });
  }

  private async describe(ids: readonly number[]): Promise<Map<number, JobInErasure>> {
    const distinct = [...new Set(ids)];
    const jobs: JobInErasure[] = [];
    for (let from = 0; from < distinct.length; from += JOBS_AT_ONCE) {
      const some = distinct.slice(from, from + JOBS_AT_ONCE);
      const args = { tenant: this.request.tenant, ids: some, checksLive: this.spared.length > 0 };
      jobs.push(...(await this.database.call(describeJobs, args)));
    }
    return new Map(jobs.map((job) => [job.id, job]));
  }
}
