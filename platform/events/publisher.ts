import { isDeepStrictEqual } from 'node:util';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import { DEFAULT_EXCHANGE, type PublishedEvent, type PublishOptions } from '../contract/events.js';
import { sessionFor } from '../database/caller-transaction.js';
import type { AtomicSession } from '../database/session.js';
import { dataVersionsOf } from '../plugins/data-versions.js';
import type { LoadedType } from '../plugins/registry.js';
import { DataChecker } from '../queue/data-checker.js';
import type { JobMaker } from '../queue/job-maker.js';
import type { JobWriter } from '../queue/job-writer.js';
import { decodeData } from '../queue/large-data.js';
import { checkKey } from '../queue/schedule-options.js';
import { badOption, checkOptionNames } from '../support/checks.js';
import { isName, isRoutingKey, NAME_RULE, ROUTING_KEY_RULE } from '../support/event-names.js';
import { show } from '../support/text.js';
import { refuseAbsent } from '../tenants/departures.js';
import { EventWriter, type Publication, type PublishOutcome } from './event-writer.js';
import { isTracingHeader } from './tracing-headers.js';

const OPTIONS = ['exchange', 'headers', 'mandatory', 'idempotencyKey', 'transaction'];
const MAX_HEADERS_BYTES = 8192;

/** Whether a publication repeats an earlier event. Tracing headers and the `varying` ones may differ. */
function isSameEvent(earlier: PublishedEvent, publication: Publication, varying: readonly string[]): boolean {
  const { exchange, routingKey, headers, json } = publication;
  const lasting = (all: Readonly<Dictionary>) =>
    new Map(Object.entries(all).filter(([name]) => !isTracingHeader(name) && !varying.includes(name)));
  return isDeepStrictEqual(
    [earlier.exchange, earlier.routingKey, lasting(earlier.headers), earlier.data],
    [exchange, routingKey, lasting(headers), decodeData(json.data)],
  );
}

function unroutable({ exchange, routingKey }: Publication): StoreJobsError {
  return new StoreJobsError(
    'unroutable',
    `No plugin subscribes to ${show(routingKey)} on the exchange ` +
      `${show(exchange)}. Add a subscription, or publish without "mandatory".`,
  );
}

function jobIdsOrThrow(
  publication: Publication,
  outcome: Exclude<PublishOutcome, { kind: 'unknown-tenant' }>,
  varying: readonly string[],
): string[] {
  switch (outcome.kind) {
    case 'stored':
      return outcome.jobIds;
    case 'repeated':
      if (!isSameEvent(outcome.earlier, publication, varying)) {
        throw new StoreJobsError(
          'idempotency_conflict',
          `The idempotency key ${show(publication.idempotencyKey)} belongs to event ${outcome.earlier.id}, ` +
            'which is not the same as this one. Give each event a key of its own.',
        );
      }
      if (publication.mandatory && outcome.earlier.jobs.length === 0) throw unroutable(publication);
      return outcome.earlier.jobs.map(({ id }) => id);
    case 'unroutable':
      throw unroutable(publication);
    case 'unknown-exchange':
      throw new StoreJobsError(
        'unknown_exchange',
        `Nobody has declared the exchange ${show(publication.exchange)}. Name it in a job's ` +
          '"subscriptions", or call exchanges.declare.',
      );
  }
}

/** What only the platform's own publishers can ask for. */
interface OwnOptions extends Pick<Publication, 'onlyTypes'> {
  /** The headers in which a repeat under the idempotency key may differ from the event. */
  varyingHeaders?: readonly string[];
}

/** Checks the arguments of `publish`. */
export class EventChecker {
  private readonly headersChecker = new DataChecker(MAX_HEADERS_BYTES, 'set of headers');

  constructor(private readonly dataChecker: DataChecker) {}

  /** Gives the event in the form to store. Throws if an argument is not as documented. */
  check(tenantId: string, routingKey: unknown, data: unknown, options: PublishOptions): Publication {
    checkOptionNames(options, OPTIONS);
    const { exchange = DEFAULT_EXCHANGE, mandatory = false, idempotencyKey } = options;
    if (!isRoutingKey(routingKey)) throw badOption('routingKey', ROUTING_KEY_RULE, routingKey);
    if (!isName(exchange)) throw badOption('exchange', NAME_RULE, exchange);
    if (typeof mandatory !== 'boolean') throw badOption('mandatory', 'true or false', mandatory);
    if (idempotencyKey !== undefined) checkKey('idempotencyKey', idempotencyKey);

    const rules = { name: routingKey, dataProblem: undefined };
    const json = {
      data: this.dataChecker.toStored(rules, data),
      headers: options.headers === undefined ? undefined : this.headersChecker.toJson(rules, options.headers),
      context: undefined,
    };
    // A copy, since the event may be routed again after the caller has changed the object.
    const headers = Object.freeze(json.headers === undefined ? {} : (JSON.parse(json.headers) as Dictionary));
    const badName = Object.keys(headers).find((name) => !isName(name));
    if (badName !== undefined) {
      throw new StoreJobsError('invalid_data', `A header must have ${NAME_RULE}, not ${show(badName)}.`);
    }
    return { tenantId, exchange, routingKey, headers, json, mandatory, idempotencyKey };
  }
}

/** Checks a caller's event, takes it through the middleware to the writer, and says what came of it. */
export class Publisher {
  private readonly writer: EventWriter;
  private readonly checker: EventChecker;

  constructor(
    private readonly database: AtomicSession,
    dataChecker: DataChecker,
    private readonly maker: Pick<JobMaker, 'throughMiddleware' | 'backlogLimit'>,
    private readonly pending: Pick<JobWriter, 'track'>,
    loaded: readonly LoadedType[],
  ) {
    const subscribers = loaded.filter(({ plugin }) => plugin.subscriptions?.length);
    this.writer = new EventWriter(database, JSON.stringify(dataVersionsOf(subscribers)));
    this.checker = new EventChecker(dataChecker);
  }

  /** Publishes an event, and gives the ids of its jobs. */
  async publish(
    tenantId: string,
    key: unknown,
    data: unknown,
    options: PublishOptions,
    { varyingHeaders = [], onlyTypes }: OwnOptions = {},
  ): Promise<string[]> {
    const checked = this.checker.check(tenantId, key, data, options);
    if (onlyTypes) checked.onlyTypes = onlyTypes;
    const counting = this.maker.backlogLimit?.admit(
      sessionFor(this.database, options.transaction),
      tenantId,
      1,
    );
    if (counting) await counting;
    const { exchange, routingKey, headers } = checked;
    const call = {
      tenantId,
      jobTypeId: undefined,
      name: routingKey,
      event: { exchange, routingKey, headers },
      data: [data as Dictionary],
      context: {},
    };
    return this.maker.throughMiddleware(call, async (context) => {
      const publication =
        context === undefined ? checked : { ...checked, json: { ...checked.json, context } };
      const outcome = await this.pending.track(this.writer.write(publication, options.transaction));
      if (outcome.kind === 'unknown-tenant')
        return refuseAbsent(sessionFor(this.database, options.transaction), tenantId);
      return jobIdsOrThrow(publication, outcome, varyingHeaders);
    });
  }
}
