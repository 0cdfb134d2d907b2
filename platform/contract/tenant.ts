/** A store. */
export interface Tenant {
  readonly id: string;
  readonly name: string;
  /** An IANA zone, such as `Europe/Istanbul`. The store's schedules are read in it. */
  readonly timeZone: string;
  /** A suspended store's schedules stop and its jobs are held. */
  readonly suspended: boolean;
  /** When stores compete for slots, each gets them in proportion to its weight. 1 by default. */
  readonly weight: number;
  /** The most of its jobs that run at once, over all workers. Null for no cap. */
  readonly maxConcurrency: number | null;
}

/** What it takes to add a store. The name defaults to the id, and the zone to UTC. */
export interface NewTenant {
  id: string;
  name?: string;
  timeZone?: string;
}

/** What can be changed about a store. An absent field stays as it is. */
export type TenantUpdate = Partial<Pick<Tenant, 'name' | 'timeZone' | 'weight' | 'maxConcurrency'>>;

/** The `tenantId` of jobs that run once for the whole platform. No store can have it. */
export const PLATFORM_TENANT_ID = '*';

/** Adds, changes and removes stores. */
export interface TenantService {
  /** Adding a store that already exists with the same details changes nothing. */
  add(tenant: NewTenant): Promise<Tenant>;
  get(id: string): Promise<Tenant | undefined>;
  /** In order of id. For the next page, pass the last id as `after`. */
  list(options?: { after?: string; limit?: number }): Promise<Tenant[]>;
  /** A new zone moves the due times of the store's schedules. */
  update(id: string, change: TenantUpdate): Promise<Tenant>;
  /** Stops the store's schedules and holds its jobs. Those already running finish. */
  suspend(id: string): Promise<Tenant>;
  resume(id: string): Promise<Tenant>;
  /** Deletes the store with all its job data, and aborts its running jobs. False if there is no such store. */
  remove(id: string): Promise<boolean>;
}
