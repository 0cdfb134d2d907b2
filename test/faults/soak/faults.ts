import { setTimeout as sleep } from 'node:timers/promises';
import { isConnectionFault } from '../../../platform/database/database-errors.js';
import { until } from '../../support/until.js';

const DAY_MS = 86_400_000;
const LONGEST_WAIT_MS = 300_000;
const OUTAGES = ['restartPostgres', 'failOver'];

/** Ends about a third of the connections, preferring those that are in the middle of something. */
const TERMINATE = `
  SELECT pg_terminate_backend(pid) FROM (
    SELECT pid, percent_rank() OVER (ORDER BY state = 'idle', hashint4(pid + $1)) AS place
    FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'observer'
  ) backends WHERE place < 0.3`;

/** The faults. Each resolves when it is over, and they may overlap. Their lengths follow the heartbeat timeout. */
export class Faults {
  /** How many have been injected, by name. */
  counts = {};
  #servers;
  #members;
  #restarts;
  #random;
  #timeoutMs;

  constructor({ servers, members, restarts, random, timeoutMs }) {
    this.#servers = servers;
    this.#members = members;
    this.#restarts = restarts;
    this.#random = random;
    this.#timeoutMs = timeoutMs;
  }

  /** Injects the named faults at random moments within the time. Outages are spread over it evenly. */
  async injectAll(names, withinMs) {
    const { between, shuffled } = this.#random;
    const inject = async (name, share) => {
      await sleep(share * withinMs);
      await this[name]();
      this.counts[name] = (this.counts[name] ?? 0) + 1;
    };
    const outages = shuffled(names.filter((name) => OUTAGES.includes(name)));
    const others = names.filter((name) => !OUTAGES.includes(name));
    await Promise.all([
      ...outages.map((name, n) => inject(name, (n + between(0.8, 0.92)) / outages.length)),
      ...others.map((name) => inject(name, between(0, 1))),
    ]);
  }

  killWorker() {
    return this.#kill(this.#mortals.filter(({ isScheduler }) => !isScheduler));
  }

  killScheduler() {
    return this.#kill(this.#members.filter(({ isScheduler }) => isScheduler));
  }

  /** Too briefly to be presumed dead. */
  freezeBriefly() {
    return this.freeze(this.#members, () => this.#lasting(0.05, 0.4));
  }

  freezePastTimeout() {
    return this.freeze(this.#members, () => this.#lasting(1.2, 1.6));
  }

  /** SIGSTOP, and SIGCONT when `meanwhile` has ended. */
  freeze(candidates, meanwhile) {
    return this.#trouble(candidates, async ({ node, nodeName }) => {
      node.child.kill('SIGSTOP');
      const woke = this.#restarts.frozen(nodeName);
      await meanwhile(nodeName);
      woke();
      node.child.kill('SIGCONT');
    });
  }

  /** All of a process's connections stop carrying anything. In the end they are reset, as TCP would. */
  silenceConnections() {
    return this.#trouble(this.#members, async ({ proxy }) => {
      const reset = proxy.silence();
      await this.#lasting(2.1, 2.4);
      reset();
    });
  }

  setClockWrong() {
    const clockErrorMs = Math.round(this.#random.between(-DAY_MS, DAY_MS) / this.#random.pick([1, 1000]));
    return this.#trouble(this.#members, ({ node }) => node.child.send({ clockErrorMs }));
  }

  async deploy() {
    for (const member of this.#mortals) await this.#trouble([member], () => member.replace());
  }

  async terminateBackends() {
    const salt = Math.round(this.#random.between(0, 1e6));
    const terminated = () =>
      this.#servers.sql(TERMINATE, [salt]).then(
        (rows) => rows.length > 0,
        (error) => (isConnectionFault(error) ? false : Promise.reject(error)),
      );
    await until(terminated, { what: 'backends to terminate', timeoutMs: LONGEST_WAIT_MS });
  }

  restartPostgres() {
    return this.#servers.restart();
  }

  failOver() {
    return this.#servers.failOver();
  }

  /** The first worker is never replaced, so that its memory shows any leak. */
  get #mortals() {
    return this.#members.slice(1);
  }

  #kill(candidates) {
    return this.#trouble(candidates, async (member) => {
      const killedAt = Date.now();
      await member.node.kill();
      this.#restarts.killed(member.nodeName, killedAt);
      await this.#lasting(0, 0.1);
      await member.start();
    });
  }

  #lasting(least, most) {
    return sleep(this.#random.between(least, most) * this.#timeoutMs);
  }

  /** Acts on one of the candidates, once that leaves some other worker in good health. */
  async #trouble(candidates, act) {
    const isWell = (member) => !member.isTroubled;
    const canSpare = (member) =>
      isWell(member) &&
      this.#members.some((other) => other !== member && !other.isScheduler && isWell(other));
    const inOrder = this.#random.shuffled(candidates);
    const take = () => {
      const member = inOrder.find(canSpare);
      if (member) member.isTroubled = true;
      return member;
    };
    const member = await until(take, { what: 'a process to spare', timeoutMs: LONGEST_WAIT_MS });
    await act(member);
    member.isTroubled = false;
  }
}
