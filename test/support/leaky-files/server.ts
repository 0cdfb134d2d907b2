import { createServer } from 'node:net';

it('leaves a server', (done) => void createServer().listen(0, '127.0.0.1', done));
