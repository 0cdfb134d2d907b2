// One measurement, in a process of its own. It sends its figures to run.ts.
import { groups } from './scenarios/index.js';

const [name, contender, url] = process.argv.slice(2);
const scenario = Object.values(groups)
  .flat()
  .find((each) => each.name === name);

process.send(await scenario.run(url, contender), () => process.exit(0));
