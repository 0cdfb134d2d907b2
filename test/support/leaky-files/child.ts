import { spawn } from 'node:child_process';
import { once } from 'node:events';

// It reads its input, and so ends with this process.
it('leaves a child process', () => once(spawn('cat'), 'spawn'));
