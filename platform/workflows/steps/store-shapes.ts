import { finalError } from '../../contract/errors.js';
import { defineRoutine } from '../../database/define-routine.js';
import type { Session } from '../../database/session.js';
import { show } from '../../support/text.js';
import type { WaitShape } from './wait-shapes.js';

const MOST_SHAPES = 1000;
/** A shape expires long after its last use, so a node renews those that it uses this often. */
const RENEW_MS = 3_600_000;
const MOST_REMEMBERED = 50_000;

const addShape = defineRoutine('add_wait_shape', {
  tenant: 'int',
  type: 'int',
  digest: 'text',
  exchange: 'text',
  kind: 'text',
  pattern: 'text',
  headers: 'text[]',
  fields: 'text[]',
  most: 'int',
}).returning<{ coversJob: number } | { clash: { name: string; kind: string } } | { tooMany: true }>();

const markEarlierEvents = defineRoutine('mark_earlier_events', {
  tenant: 'int',
  digest: 'text',
}).returning<number>();

/** Makes sure that a store's events are marked for the shapes that its jobs wait in. */
export class StoreShapes {
  /** For each store, type and shape, the first job for which all events have their marks. */
  private readonly covered = new Map<string, Promise<number>>();
  private renewAt = 0;

  constructor(private readonly database: Session) {}

  /** Resolves once every event since the job was scheduled has its mark, and every later one will get it. */
  async cover(tenant: number, type: number, jobId: number, shape: WaitShape): Promise<void> {
    if (performance.now() > this.renewAt || this.covered.size > MOST_REMEMBERED) {
      this.covered.clear();
      this.renewAt = performance.now() + RENEW_MS;
    }
    const key = `${tenant} ${type} ${shape.digest}`;
    let known = this.covered.get(key) ?? this.remember(key, this.add(tenant, type, shape));
    while ((await known) > jobId) {
      // Jobs that wait together share each step back in time.
      const latest = this.covered.get(key) ?? known;
      known =
        latest === known
          ? this.remember(key, this.database.call(markEarlierEvents, { tenant, digest: shape.digest }))
          : latest;
    }
  }

  private remember(key: string, coversJob: Promise<number>): Promise<number> {
    this.covered.set(key, coversJob);
    coversJob.catch(() => this.covered.delete(key));
    return coversJob;
  }

  private async add(tenant: number, type: number, shape: WaitShape): Promise<number> {
    const answer = await this.database.call(addShape, { tenant, type, ...shape, most: MOST_SHAPES });
    if ('coversJob' in answer) return answer.coversJob;
    if ('clash' in answer) {
      const { name, kind } = answer.clash;
      throw finalError(
        'exchange_conflict',
        `${show(name)} is a ${kind} exchange, but a step waits on it as a ${shape.kind} exchange.`,
      );
    }
    throw finalError(
      'invalid_step',
      `This store's jobs already wait for events in ${MOST_SHAPES} different forms. What varies from job to job must ` +
        'not be the name of a field or a header, nor a word between two "#".',
    );
  }
}
