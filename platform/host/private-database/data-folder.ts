import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdtemp, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { findPrograms, type Programs } from './programs.js';
import { failure } from './server-log.js';
import { type Site, spawnOn } from './site.js';

const UNFINISHED_PREFIX = 'unfinished-data-';

/** Creates the data folder unless it exists, and returns programs that can open it. Needs the site's lock. */
export async function prepareDataFolder(site: Site, folders?: readonly string[]): Promise<Programs> {
  if (existsSync(site.dataFolder)) {
    const major = Number(await readFile(join(site.dataFolder, 'PG_VERSION'), 'utf8'));
    return findPrograms({ folders, madeBy: { major, folder: site.folder } });
  }
  const programs = await findPrograms({ folders });
  await removeUnfinished(site);
  await create(site, programs);
  return programs;
}

/** The data folder gets its name only when it is whole, so being killed midway leaves nothing to repair. */
async function create(site: Site, programs: Programs): Promise<void> {
  const unfinished = await mkdtemp(join(site.folder, UNFINISHED_PREFIX));
  if (site.account) await chown(unfinished, site.account.uid, site.account.gid);

  const initdb = spawnOn(site, unfinished, programs.initdb, [
    '--username=postgres',
    '--auth-local=trust',
    '--auth-host=reject',
    '--encoding=UTF8',
    '--locale=C',
    // With plain C, lower() and ILIKE would know only the ASCII letters.
    `--lc-ctype=${process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'}`,
    '--no-instructions',
  ]);
  const [exitCode] = await once(initdb, 'exit');
  if (exitCode !== 0) throw await failure(site, 'could not be created');

  await rename(unfinished, site.dataFolder);
  // Were a power cut to undo the rename, the next start would discard committed data as unfinished.
  const folder = await open(site.folder);
  await folder.sync().finally(() => folder.close());
}

async function removeUnfinished({ folder }: Site): Promise<void> {
  for (const name of await readdir(folder)) {
    if (!name.startsWith(UNFINISHED_PREFIX)) continue;
    // The initdb of a killed process may still be writing there.
    await rm(join(folder, name), { recursive: true, force: true, maxRetries: 10 });
  }
}
