import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkSettings } from '../../../platform/host/settings.js';
import { createPlatform } from '../../../platform/index.js';
import { memoryLogger, times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { check, UNFINISHED } from './checker.js';
import { Faults } from './faults.js';
import { INTEGRATION, jobTypes, RECURRING } from './jobs.js';
import { Load } from './load.js';
import { Member } from './member.js';
import { seeded } from './random.js';
import { Restarts } from './restarts.js';
import { Servers } from './servers.js';

const LEFT_TO_DO = `SELECT (SELECT count(*) FROM (${UNFINISHED}) jobs) + count(*) AS left FROM storejobs.follow_ups`;

/** A database, a fleet of real processes, and a load on them, into which faults can be injected. */
export class Soak {
  servers = new Servers();
  restarts = new Restarts();
  members = [];
  stores;
  /** The client that the load comes from. */
  platform;
  load;
  faults;
  #folder;
  #isWatching = true;
  #watching;

  /**
   * `pooled` says which processes go through PgBouncer: 'none', 'half' or 'all'. `options` go to each platform.
   * `prepare` gets the empty database's URL.
   */
  async start({
    seed,
    workers,
    schedulers = 0,
    storeCount = 4,
    pooled = 'none',
    hasStandby = false,
    serverSettings = {},
    options = {},
    params = {},
    prepare = async (_url) => {},
  }) {
    const { servers, members, restarts } = this;
    this.#folder = await mkdtemp(join(tmpdir(), 'storejobs-soak-'));
    await servers.start({ hasStandby, hasPooler: pooled !== 'none', settings: serverSettings });
    await prepare(servers.url);
    await servers.sql('CREATE TABLE IF NOT EXISTS effects (job bigint NOT NULL)');
    await servers.sql(
      'CREATE TABLE IF NOT EXISTS step_runs (no bigserial, job bigint, name text, run_began timestamptz)',
    );

    const { url: database } = await servers.newProxy(pooled === 'all');
    this.platform = await createPlatform({
      ...options,
      database,
      plugins: jobTypes(),
      logger: memoryLogger(),
    });
    this.stores = times(storeCount, (n) => `store-${n}`);
    for (const id of this.stores) {
      await this.platform.tenants.add({ id });
      await this.platform.forTenant(id).integrations.install(INTEGRATION);
    }

    for (let n = 0; n < workers + schedulers; n += 1) {
      const isScheduler = n >= workers;
      const proxy = await servers.newProxy(pooled === 'all' || (pooled === 'half' && n % 2 === 1));
      const name = `${isScheduler ? 'scheduler' : 'worker'} ${n + 1}`;
      members.push(
        new Member(name, proxy, { ...options, params: { ...params, folder: this.#folder, isScheduler } }),
      );
    }
    await Promise.all(members.map((member) => member.start()));

    const timeoutMs = checkSettings({ ...options, database, logger: memoryLogger() }).heartbeatTimeoutMs;
    this.load = new Load(this.platform, this.stores, seeded(`${seed} load`));
    this.faults = new Faults({ servers, members, restarts, random: seeded(`${seed} faults`), timeoutMs });
    this.#watching = this.#watch(Math.min(timeoutMs / 5, 500));
  }

  /**
   * Stops the load, sees every schedule fire once more and pauses it, and waits until nothing is left to do.
   * What has not moved for `patienceMs` is left for the checker to find.
   */
  async drain(patienceMs) {
    await this.load.stop();
    const [{ now }] = await this.servers.sql('SELECT now()');
    const behind = 'SELECT count(*) AS left FROM storejobs.schedules WHERE (last_run_at > $1) IS NOT TRUE';
    const stalled = await this.#untilNone(behind, [now], patienceMs);
    for (const id of this.stores) {
      // The client may yet have to find out that a connection of its has gone.
      const paused = () => this.platform.forTenant(id).schedules.pause(RECURRING);
      await until(() => paused().catch(() => false), { what: 'a schedule to pause' });
    }
    await this.#untilNone(LEFT_TO_DO, [], patienceMs);
    return stalled > 0 ? [`${stalled} schedules had stopped firing`] : [];
  }

  /** The checker's findings, and whatever else went wrong in the processes and the load. */
  async verdict(acknowledged = this.load.acknowledged) {
    const problems = [...this.load.errors, ...this.members.flatMap((member) => member.problems)];
    return { ...(await check(this.servers.url, acknowledged)), problems };
  }

  readRestarts() {
    return this.restarts.read(this.#folder);
  }

  async remove() {
    this.#isWatching = false;
    await Promise.all([this.#watching, this.load?.stop(), ...this.members.map((member) => member.remove())]);
    await this.platform?.stop();
    await this.servers.remove();
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }

  async #watch(everyMs) {
    while (this.#isWatching) {
      // The server may be down. The next look makes up for it.
      await this.restarts.look(this.servers).catch(() => {});
      await sleep(everyMs);
    }
  }

  async #untilNone(count, values, patienceMs) {
    let [least, movedAt] = [Infinity, performance.now()];
    while (least > 0 && performance.now() - movedAt < patienceMs) {
      const [{ left }] = await this.servers.sql(count, values);
      if (Number(left) < least) [least, movedAt] = [Number(left), performance.now()];
      if (least > 0) await sleep(100);
    }
    return least;
  }
}
