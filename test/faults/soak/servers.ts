import { startThrowAwayCluster } from '../../support/cluster.js';
import { startPgBouncer } from '../../support/pgbouncer.js';
import { queryOnce } from '../../support/postgres-tools.js';
import { startProxy } from '../../support/proxy.js';
import { startStandby } from '../../support/standby.js';

/** The database side of a soak: a cluster, perhaps a standby and PgBouncer, and a proxy for each process. */
export class Servers {
  /** `{ from, to }` for each time that no server was up. */
  outages = [];
  #primary;
  #standby;
  #pooler;
  #proxies = [];
  #removals = [];
  #lastOutage = Promise.resolve();

  async start({ hasStandby, hasPooler, settings }) {
    this.#primary = this.#keep(await startThrowAwayCluster(settings));
    if (hasStandby) this.#standby = this.#keep(await startStandby(this.#primary, settings));
    if (hasPooler) this.#pooler = this.#keep(await startPgBouncer(this.url));
  }

  /** Leads straight to the server that is the primary now. */
  get url() {
    return this.#primary.url;
  }

  sql(text, values?) {
    return queryOnce(this.url, text, values);
  }

  /** A way in that follows a failover, through PgBouncer or not. */
  async newProxy(isPooled) {
    const proxy = await startProxy(isPooled ? this.#pooler.url : this.url);
    if (!isPooled) this.#proxies.push(proxy);
    this.#removals.push(() => proxy.close());
    return proxy;
  }

  /** A crash, and recovery from it. */
  restart() {
    return this.#outage(() => this.#primary.start());
  }

  /** The primary crashes for good. */
  failOver() {
    return this.#outage(async () => {
      await this.#standby.promote();
      this.#primary = this.#standby;
      for (const proxy of this.#proxies) proxy.pointTo(this.url);
      await this.#pooler?.pointTo(this.url);
    });
  }

  async remove() {
    await this.#lastOutage.catch(() => {});
    for (const remove of this.#removals.splice(0).reverse()) await remove();
  }

  #keep(server) {
    this.#removals.push(() => server.remove());
    return server;
  }

  #outage(bringBack) {
    this.#lastOutage = this.#lastOutage.then(async () => {
      const from = Date.now();
      await this.#primary.stop('immediate');
      await bringBack();
      this.outages.push({ from, to: Date.now() });
    });
    return this.#lastOutage;
  }
}
