// A key such as cart-ann@example.com has a value joined to other words, and so has mary-ann@example.com. The text cannot
// tell whose it is, so the row that has it must. The same holds for a copy of such a key in a log line or other text.
import { hash } from 'node:crypto';
import { shownOrderKey } from '../queue/order-keys.js';
import type { Finding, JobInErasure } from './erasures.js';
import { type Copy, formOf } from './key-forms.js';
import type { Owned } from './owned.js';
import type { Place } from './places.js';
import type { Texts } from './row-texts.js';
import type { Match } from './scanner.js';
import type { Joined, Values } from './values.js';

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

/** A row, with all that shows whose it is. `jobs` are those that it belongs to, but for deleted ones. */
export interface RowInPlace {
  place: Partial<Place>;
  row: Texts & Partial<Pick<Match, 'owners' | 'ref'>>;
  jobs: readonly JobInErasure[];
}

/** A stored key as its caller gave it. The API publishes with a prefix before its caller's idempotency key. */
const asGiven = (key: string) => shownOrderKey(key).replace(/^api:/, '');

const refOf = (key: string) => hash('sha256', asGiven(key), 'buffer').readUIntBE(0, 6);

const eventOf = ({ place, row }: RowInPlace) => (place.counted?.kind === 'events' ? (row.ref ?? null) : null);

/** The jobs that a row belongs to, or else is about. */
const jobIdsOf = ({ row, jobs }: RowInPlace) =>
  jobs.length > 0 ? jobs.map(({ id }) => id) : (row.owners ?? []);

/** Whose keys a row's are: its jobs', and their events' or its own event's. An event's id is negated. */
function holdersOf(found: RowInPlace): number[] {
  const events = [eventOf(found), ...found.jobs.map(({ event }) => event)];
  return [...jobIdsOf(found), ...events.flatMap((id) => (id === null ? [] : [-id]))];
}

/** The holder of a key that is neither a job's nor an event's, such as a schedule's id. */
const NO_HOLDER = 0;

/** Decides, for one pass, which joined keys and which copies of them go, and keeps account of those that stay. */
export class JoinedKeys {
  /** The forms of the copies that stay. */
  readonly formsLeft = new Set<string>();
  /** The keys that stay, as keys or as copies. */
  private readonly staying = new Map<string, KeyUser[]>();
  /** Those of them that stay as keys. */
  private readonly inUse = new Set<string>();

  constructor(
    private readonly values: Values,
    private readonly owned: Owned,
  ) {}

  get areAnyLeft(): boolean {
    return this.staying.size > 0;
  }

  /** Whether a row has a value as whole words, in a key or in a copy of one, and not only in some other longer word. */
  concerns({ erased, keys, joined }: Texts): boolean {
    return erased.size > 0 || keys.length > 0 || joined.some((each) => this.copiesAt(each).length > 0);
  }

  /** Gives a row's texts to write, the keys that go with that, and whether any key or copy stays. */
  decide(found: RowInPlace, hidden: boolean): Pick<Texts, 'erased' | 'keys'> & { leavesSome: boolean } {
    const { place, row, jobs } = found;
    const user = { jobs: jobs.map(({ id }) => id), event: eventOf(found), hidden };
    const losesKeys = row.keys.length === 0 || this.keysGo(found);
    const goes = (joined: Joined) => this.copiesAt(joined).some((copy) => this.copyGoes(found, copy));
    const keys = losesKeys ? row.keys : [];
    const erased = row.erasedWith(keys, goes);
    const isDeleted = place.fate === 'delete' && erased.size > 0;
    const copiesLeft = row.joined.flatMap((joined) =>
      isDeleted || goes(joined) ? [] : this.copiesAt(joined),
    );

    for (const key of losesKeys ? [] : row.keys.map(asGiven)) {
      // A row that has another's key is as hidden as that, so it is not noted as well.
      if (!place.keys || !this.inUse.has(key)) this.leave(key, user);
      this.inUse.add(key);
    }
    for (const { key, form } of copiesLeft) {
      this.leave(key, user);
      this.formsLeft.add(form);
    }
    return { erased, keys, leavesSome: !losesKeys || copiesLeft.length > 0 };
  }

  /** Notes that a row's keys go. Gives the findings that let another node know of them. */
  take(found: RowInPlace): Finding[] {
    const { place, row } = found;
    if (row.keys.length === 0 || (place.keys && !place.owners)) return [];
    const holders = holdersOf(found);
    const findings: Finding[] = [];
    const note = (kind: Finding['kind'], ref: number) => {
      if (!this.owned.has(kind, ref)) findings.push({ kind, ref, hidden: false });
      this.owned.add(kind, ref);
    };
    for (const key of row.keys) {
      note('keys', refOf(key));
      for (const form of this.values.joinedIn(asGiven(key)).map(formOf))
        for (const holder of holders.length > 0 ? holders : [NO_HOLDER]) note(`form ${form}`, holder);
    }
    return findings;
  }

  /** The keys that stay, in order, without those of jobs that are reported already. */
  unsure(isReported: (job: number) => boolean): UnsureKey[] {
    return [...this.staying.keys()].toSorted().flatMap((key) => {
      const users = this.staying.get(key)!.filter(({ jobs }) => !jobs.some(isReported));
      const user = users.find(({ hidden }) => !hidden) ?? users[0];
      return user ? [{ key, ...user }] : [];
    });
  }

  private keysGo({ place: { keys: role, fate, counted }, row, jobs }: RowInPlace): boolean {
    if (fate === 'await') return true;
    if (role && row.keys.some((key) => this.inUse.has(asGiven(key)))) return false;
    if (jobs.length > 0 || role === 'tracked') return this.areOwned(jobs.map(({ id }) => id));
    if (row.erased.size > 0) return true;
    if (row.owners?.length) return this.areOwned(row.owners);
    if (role === 'repeated') return row.keys.every((key) => this.owned.has('keys', refOf(key)));
    return counted !== undefined && this.owned.has(counted.kind, row.ref ?? NaN);
  }

  /** A copy goes from the texts of the job or event that has lost the key, and from a row that only repeats others' keys. */
  private copyGoes(found: RowInPlace, { key, form }: Copy): boolean {
    if (found.place.keys === 'repeated' && this.owned.has('keys', refOf(key)) && !this.inUse.has(key))
      return true;
    const jobs = jobIdsOf(found);
    const isOwned = jobs.length > 0 ? this.areOwned(jobs) : this.owned.has('events', eventOf(found) ?? NaN);
    return isOwned && holdersOf(found).some((holder) => this.owned.has(`form ${form}`, holder));
  }

  private areOwned(jobs: readonly number[]): boolean {
    return jobs.every((id) => this.owned.has('jobs', id));
  }

  private copiesAt(joined: Joined): Copy[] {
    return this.owned.forms.copiesAt(joined);
  }

  private leave(key: string, user: KeyUser): void {
    if (!this.staying.has(key)) this.staying.set(key, []);
    this.staying.get(key)!.push(user);
  }
}
