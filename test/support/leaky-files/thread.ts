import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

it('leaves a thread', () =>
  once(new Worker('setInterval(() => {}, 1000)', { eval: true, execArgv: [] }), 'online'));
