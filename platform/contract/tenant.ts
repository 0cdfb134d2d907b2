/** A store. */
export interface Tenant {
  readonly id: string;
  readonly name: string;
  /** An IANA zone, such as `Europe/Istanbul`. The store's schedules are read in it. */
  readonly timeZone: string;
}

/** What it takes to add a store. The name defaults to the id, and the zone to UTC. */
export interface NewTenant {
  id: string;
  name?: string;
  timeZone?: string;
}
