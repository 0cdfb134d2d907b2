// The process that node-process.ts starts.
import { createPlatform } from '../../platform/index.js';

const { plugins: module, params, start, options } = JSON.parse(process.argv[2]);
const report = (event) => new Promise((resolve) => process.send({ ...event, at: Date.now() }, resolve));
const quiet = () => {};

const { plugins } = await import(module);
const logger = { debug: quiet, info: quiet, warn: quiet, error: quiet };
const platform = await createPlatform({ logger, ...options, plugins: plugins(report, params) });

process.once('SIGTERM', () => void platform.stop());
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// The channel must not keep the process alive: it has to exit by itself once the platform has stopped.
process.channel.unref();

await platform.start(start);
process.send('up');
