import assert from 'node:assert/strict';
import { StoreJobsError } from '../../../platform/index.js';
import { usePlatforms } from '../../support/platform.js';
import { refuseEvents } from '../../support/refuse-events.js';
import { until } from '../../support/until.js';
import { leftIn, newQueue } from './bridge-tools.js';

const FAILED_TRIES = 5;

export function describeHolding(broker) {
  describe('a good message that cannot be stored yet', () => {
    const open = usePlatforms();

    it('is held, whatever the error from the database, the platform or a middleware', async () => {
      const { channel, queue, send } = await newQueue(broker);
      const errors = {
        outdated: new StoreJobsError('schema_mismatch', 'This release is too old for the database.'),
        misconfigured: new StoreJobsError('invalid_config', 'A middleware returned without calling next.'),
        middleware: new Error('The quota service is down'),
      };
      const tries = { database: 0, outdated: 0, misconfigured: 0, middleware: 0 };
      async function schedule({ name }, next) {
        const isOver = (tries[name] += 1) > FAILED_TRIES;
        if (isOver) await outage.end();
        else if (errors[name]) throw errors[name];
        return next();
      }
      const rabbitmq = { url: broker.url, consume: [{ queue, tenantId: 'acme' }] };
      const { platform, events, sql, logger } = await open({ rabbitmq, middleware: [{ schedule }] });
      const outage = await refuseEvents(sql);
      await platform.start();
      for (const key of Object.keys(tries)) send(key, {});

      const deadLetters = () => logger.lines.filter(({ message }) => /dead-lettered/.test(message));
      await until(async () => (await events.list()).length + deadLetters().length === 4);
      const keys = (await events.list()).map(({ routingKey }) => routingKey);
      assert.deepEqual(keys.toSorted(), Object.keys(tries).toSorted());
      await platform.stop();
      assert.deepEqual([await leftIn(channel, queue), deadLetters()], [0, []]);
    });
  });
}
