/** A store. */
export interface Tenant {
  readonly id: string;
  readonly name: string;
  /** An IANA zone, such as `Europe/Istanbul`. The store's schedules are read in it. */
  readonly timeZone: string;
  /** A suspended store's schedules stop and its jobs are held. */
  readonly suspended: boolean;
}

/** What it takes to add a store. The name defaults to the id, and the zone to UTC. */
export interface NewTenant {
  id: string;
  name?: string;
  timeZone?: string;
}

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
  update(id: string, change: Omit<NewTenant, 'id'>): Promise<Tenant>;
  /** Stops the store's schedules and holds its jobs. Those already running finish. */
  suspend(id: string): Promise<Tenant>;
  resume(id: string): Promise<Tenant>;
  /** Deletes the store with all its job data, and aborts its running jobs. False if there is no such store. */
  remove(id: string): Promise<boolean>;
}
