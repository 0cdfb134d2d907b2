// Moves store-0 from the first database to the second. It has a process of its own, so that its memory can be read.
const { createPlatform } = await import(new URL('../../dist/platform/index.js', import.meta.url).href);

const [database, to] = process.argv.slice(2);
const platform = await createPlatform({ database });
const began = performance.now();
const report = await platform.tenants.move('store-0', { to });
const seconds = (performance.now() - began) / 1000;
await platform.stop();
process.send({ ...report, seconds, megabytes: process.resourceUsage().maxRSS / 1024 }, () => process.exit());
