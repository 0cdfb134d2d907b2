// A job server with the catalogue import, on default settings. It reports its peak memory until it is killed.
import { createPlatform } from '../../dist/platform/index.js';
import { ImportCatalogue } from '../../dist/plugins/catalogue-import/index.js';
import { openDemoServices } from '../../dist/plugins/demo-store/open.js';

const [database, folder] = process.argv.slice(2);
const logger = { debug() {}, info() {}, warn() {}, error: console.error };
const services = {};
const platform = await createPlatform({ database, plugins: [ImportCatalogue], services, logger });
services.demo = await openDemoServices(platform.knex, { folder });

const report = () => process.send(process.resourceUsage().maxRSS / 1024);
process.once('disconnect', () => process.exit());
report();
setInterval(report, 50);
await platform.start();
