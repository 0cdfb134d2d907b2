// A key such as cart-ann@example.com has a value joined to other words, and so has mary-ann@example.com. The text cannot
// tell whose it is, so the row that has it must.
import { hash } from 'node:crypto';
import { shownOrderKey } from '../queue/order-keys.js';
import type { Finding, JobInErasure } from './erasures.js';
import type { Place } from './places.js';
import type { Match } from './scanner.js';

/** What is known to be the customer's, by the kinds and refs of findings. It lasts from pass to pass. */
export class Owned {
  private readonly names: Set<string>;

  constructor(findings: readonly Pick<Finding, 'kind' | 'ref'>[] = []) {
    this.names = new Set(findings.map(({ kind, ref }) => `${kind} ${ref}`));
  }

  get size(): number {
    return this.names.size;
  }

  add(kind: Finding['kind'], ref: number): void {
    this.names.add(`${kind} ${ref}`);
  }

  has(kind: Finding['kind'], ref: number): boolean {
    return this.names.has(`${kind} ${ref}`);
  }
}

/** A row that keeps a key. `hidden` says that merchants may not know of it. */
interface KeyUser {
  jobs: number[];
  event: number | null;
  hidden: boolean;
}

/** A key that has been left, with one row that has it. That is hidden only if all are. */
export interface UnsureKey extends KeyUser {
  key: string;
}

/** A stored key as its caller gave it. The API publishes with a prefix before its caller's idempotency key. */
const asGiven = (key: string) => shownOrderKey(key).replace(/^api:/, '');

const refOf = (key: string) => hash('sha256', asGiven(key), 'buffer').readUIntBE(0, 6);

/** What decides about a row's keys. */
type Row = Pick<Match, 'erased' | 'keys'> & Partial<Pick<Match, 'owners' | 'ref'>>;

/** Decides, for one pass, which joined keys go, and keeps account of those that stay. */
export class JoinedKeys {
  private readonly staying = new Map<string, KeyUser[]>();

  constructor(private readonly owned: Owned) {}

  get areAnyLeft(): boolean {
    return this.staying.size > 0;
  }

  /** Whether the values go from a row's keys. `jobs` are those that the row belongs to, but for deleted ones. */
  goFrom({ keys: role, fate, counted }: Partial<Place>, row: Row, jobs: readonly JobInErasure[]): boolean {
    const areOwned = (ids: readonly number[]) => ids.every((id) => this.owned.has('jobs', id));
    if (fate === 'await') return true;
    if (role && row.keys.some((key) => this.staying.has(asGiven(key)))) return false;
    if (jobs.length > 0 || role === 'tracked') return areOwned(jobs.map(({ id }) => id));
    if (row.erased.size > 0) return true;
    if (row.owners?.length) return areOwned(row.owners);
    if (role === 'repeated') return row.keys.every((key) => this.owned.has('keys', refOf(key)));
    return counted !== undefined && this.owned.has(counted.kind, row.ref ?? NaN);
  }

  /** Notes keys that go from something of the customer's. Gives the findings that let another node know of them. */
  take(keys: readonly string[]): Finding[] {
    const refs = [...new Set(keys.map(refOf))].filter((ref) => !this.owned.has('keys', ref));
    for (const ref of refs) this.owned.add('keys', ref);
    return refs.map((ref) => ({ kind: 'keys', ref, hidden: false }));
  }

  /** Notes that a row keeps its keys. A row that has another's key is as hidden as that, so it is not noted as well. */
  leave({ keys: role, counted }: Partial<Place>, row: Row, jobs: number[], hidden: boolean): void {
    const user = { jobs, event: counted?.kind === 'events' ? (row.ref ?? null) : null, hidden };
    for (const key of row.keys.map(asGiven)) {
      const users = this.staying.get(key);
      if (users === undefined) this.staying.set(key, [user]);
      else if (!role) users.push(user);
    }
  }

  /** The keys that stay, in order, without those of jobs that are reported already. */
  unsure(isReported: (job: number) => boolean): UnsureKey[] {
    return [...this.staying.keys()].toSorted().flatMap((key) => {
      const users = this.staying.get(key)!.filter(({ jobs }) => !jobs.some(isReported));
      const user = users.find(({ hidden }) => !hidden) ?? users[0];
      return user ? [{ key, ...user }] : [];
    });
  }
}
