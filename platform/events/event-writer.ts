import type { Knex } from 'knex';
import { DEFAULT_EXCHANGE } from '../contract/events.js';
import { sessionFor } from '../database/caller-transaction.js';
import { isLockTimeout, sqlState } from '../database/database-errors.js';
import { KeyedBatcher } from '../database/keyed-batcher.js';
import type { AtomicSession, Session } from '../database/session.js';
import { unlessLocked, untilUnlocked } from '../database/until-unlocked.js';
import { dataInRow, decodeData } from '../queue/large-data.js';
import { subscriberOrderKey } from '../queue/order-keys.js';
import { Batcher } from '../support/batcher.js';
import { addEvents, type EventOutcome, type NewEvent } from './events.js';
import { type Address, type Route, Router } from './router.js';

/** One statement writes a few megabytes, counting each row as its text and a little more. */
const MOST_BYTES = 4_000_000;
const ROW_BYTES = 250;

/** A checked event that has yet to be routed. */
export interface Publication extends Address {
  readonly tenantId: string;
  /** The data as it is stored, and the headers and the middleware's context as JSON. */
  readonly json: { data: string; headers: string | undefined; context: string | undefined };
  readonly mandatory: boolean;
  readonly idempotencyKey: string | undefined;
  /** Leaves out the subscribers that are not among these. */
  onlyTypes?: readonly number[] | undefined;
}

/** What became of a publication. */
export type PublishOutcome = Exclude<EventOutcome, { kind: 'again' }> | { kind: 'unknown-exchange' };

type OutcomeOrRetry = PublishOutcome | undefined;

/** A publication with its route, and the router that gave it, so that it is routed again after a change. */
interface Routed {
  readonly publication: Publication;
  router: Router;
  route: Route | undefined;
}

function ordersOf(ordered: NonNullable<Route['ordered']>, stored: string): NewEvent['meta']['orders'] {
  const data = decodeData(stored);
  const orders = [...ordered].flatMap(([type, { orderBy, onFailure }]) => {
    if (!Object.hasOwn(data, orderBy!)) return [];
    return [
      [
        type,
        { order: subscriberOrderKey(type, data[orderBy!]!), ...(onFailure === 'hold' && { hold: true }) },
      ],
    ];
  });
  return Object.fromEntries(orders) as NewEvent['meta']['orders'];
}

function toNewEvent({ publication, route }: Routed): NewEvent {
  const { tenantId, exchange, routingKey, json, mandatory, idempotencyKey, onlyTypes } = publication;
  const { types: subscribers, secretFields, ordered } = route!;
  const types = onlyTypes ? subscribers.filter((type) => onlyTypes.includes(type)) : subscribers;
  const meta: NewEvent['meta'] = { routingKey };
  if (exchange !== DEFAULT_EXCHANGE) meta.exchange = exchange;
  if (json.headers !== undefined) meta.headers = json.headers;
  if (json.context !== undefined) meta.context = json.context;
  if (secretFields.length > 0) meta.secretFields = secretFields;
  if (ordered) meta.orders = ordersOf(ordered, json.data)!;
  return { tenantId, data: json.data, meta, types, mandatory, idempotencyKey };
}

function sizeOf({ publication: { json }, route }: Routed): number {
  const row =
    dataInRow(json.data).length + (json.headers?.length ?? 0) + (json.context?.length ?? 0) + ROW_BYTES;
  return json.data.length + row * (1 + (route?.types.length ?? 0));
}

/**
 * Routes events and stores them. Routing is done here, from a copy of the bindings, and the statement that
 * stores the result first checks that the copy is current.
 */
export class EventWriter {
  private router = new Router({ version: 0, exchanges: [], subscribers: [] });
  /** Events with idempotency keys have their own batches, since only they can be held up by a lock. */
  private readonly keyed: KeyedBatcher<Routed, OutcomeOrRetry>;
  private readonly plain: Batcher<Routed, OutcomeOrRetry>;

  /** `dataVersions` has those of the subscribers that this process has loaded, as JSON. */
  constructor(
    private readonly pool: AtomicSession,
    private readonly dataVersions: string,
  ) {
    const write = (events: Routed[]) => this.writeTogether(events);
    const limit = { max: MOST_BYTES, sizeOf };
    const tenantOf = ({ publication }: Routed) => publication.tenantId;
    const keyOf = ({ publication }: Routed) => `${publication.tenantId}\n${publication.idempotencyKey}`;
    this.keyed = new KeyedBatcher({ write, tenantOf, keyOf }, limit);
    this.plain = new Batcher(write, limit);
  }

  /** Stores the event with all its jobs, or nothing. */
  async write(publication: Publication, transaction: Knex.Transaction | undefined): Promise<PublishOutcome> {
    const event = { publication, router: this.router, route: this.router.route(publication) };
    if (transaction !== undefined) {
      const session = sessionFor(this.pool, transaction);
      return untilUnlocked(async () => (await this.store(session, [event], true))[0]);
    }
    const batcher = publication.idempotencyKey === undefined ? this.plain : this.keyed;
    return (await batcher.add(event)) ?? untilUnlocked(() => this.writeAlone(event));
  }

  /** Stores events in one statement. If the server refuses it, none is stored, and each is tried again alone. */
  private async writeTogether(events: Routed[]): Promise<OutcomeOrRetry[]> {
    try {
      return await this.store(this.pool, events, false);
    } catch (error) {
      if (sqlState(error) === undefined || (isLockTimeout(error) && events[0]!.publication.idempotencyKey))
        throw error;
      return events.map(() => undefined);
    }
  }

  private async writeAlone(event: Routed): Promise<OutcomeOrRetry> {
    return (await unlessLocked(this.store(this.pool, [event], false)))?.[0];
  }

  /** Routes and stores events. It calls the database even if none has a route: the router may lack a new exchange. */
  private async store(session: Session, events: Routed[], inTransaction: boolean): Promise<OutcomeOrRetry[]> {
    const { router, dataVersions } = this;
    for (const event of events.filter((each) => each.router !== router)) {
      event.router = router;
      event.route = router.route(event.publication);
    }
    const routed = events.filter(({ route }) => route !== undefined).map(toNewEvent);
    const answer = await addEvents(session, routed, { version: router.version, inTransaction, dataVersions });
    if (!Array.isArray(answer)) {
      if (answer.version > this.router.version) this.router = new Router(answer);
      return this.store(session, events, inTransaction);
    }
    let taken = 0;
    return events.map(({ route }) => {
      const outcome = route === undefined ? ({ kind: 'unknown-exchange' } as const) : answer[taken++]!;
      return outcome.kind === 'again' ? undefined : outcome;
    });
  }
}
