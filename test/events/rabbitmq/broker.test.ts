import { useRabbitMq } from '../../support/rabbitmq.js';
import { describeConnecting } from './connecting.js';
import { describeConsuming } from './consuming.js';
import { describeForwarding } from './forwarding.js';
import { describeHeaders } from './headers.js';
import { describeHolding } from './holding.js';
import { describeOutages } from './outages.js';
import { describeSameRouting } from './same-routing.js';

// A broker takes seconds to start, so these share one.
describe('with a RabbitMQ broker', () => {
  const broker = useRabbitMq();
  describeSameRouting(broker);
  describeConnecting(broker);
  describeConsuming(broker);
  describeHeaders(broker);
  describeHolding(broker);
  describeForwarding(broker);
  describeOutages(broker);
});
