import { Writable } from 'node:stream';
import { inspect } from 'node:util';
import { StoreJobsError } from '../../../contract/errors.js';
import { type CrossingError, describeForHost } from '../crossing-errors.js';
import { SPEAKER_MARK } from '../protocol.js';
import { currentTicket, runAs, tell, ticketOf, writeAll } from './turns.js';

/** Node's own streams keep in memory what the pipe has no room for, and lose it when the process is killed. */
function replaceOutput(name: 'stdout' | 'stderr', fd: number, speaker: () => string): void {
  let lastSpeaker = '';
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      const current = `${currentTicket()} ${speaker()}`;
      if (current !== lastSpeaker) writeAll(fd, `\n${SPEAKER_MARK}${(lastSpeaker = current)}\n`);
      writeAll(fd, chunk);
      done();
    },
  });
  Object.defineProperty(process, name, { value: Object.assign(stream, { fd }), configurable: true });
}

/** The permission model leaves signals open. */
function keepSignalsInside(): void {
  const kill = process.kill.bind(process);
  process.kill = (pid, signal) => {
    if (pid === process.pid) return kill(pid, signal);
    throw new StoreJobsError('forbidden', 'An isolated plugin cannot send signals to other processes.');
  };
}

function reportExits(): void {
  let uncaught: CrossingError | null = null;
  process.on('uncaughtException', (error) => {
    uncaught = describeForHost(error);
    process.exit(1);
  });
  process.on('exit', (status) => tell(['exiting', currentTicket(), status, uncaught]));
}

/** Sets how this process prints and ends. `speaker` gives the name of the plugin whose code is running, or ''. */
export function applyProcessRules(speaker: () => string): void {
  replaceOutput('stdout', 1, speaker);
  replaceOutput('stderr', 2, speaker);
  keepSignalsInside();
  reportExits();
  process.on('unhandledRejection', (reason, promise) => {
    const line = `A promise that nothing awaits was rejected: ${inspect(reason)}\n`;
    runAs(ticketOf(promise), () => process.stderr.write(line));
  });
  // A supervisor may signal every process of the service. The node ends its guests once their jobs have had their time.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
}
