import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

/** The SHA-256 of each migration that has been released. Add a release's own when it is made. */
const RELEASED = {
  '0001-jobs.ts': '967a0072b27559e40fa9ebb4f3761fd67c58b87d8b901be84102df17b55778b2',
  '0002-schedules.ts': 'eff48c3af35ca1e3771d8da9a7d7aa91271c0a720a6f645c68aed69a86deb45c',
  '0003-workflows.ts': 'ea52c018984775af46a38c91206f4e6de2f191b13386ac394eaf470ef393784b',
  '0004-events.ts': '91d9d33c978eb69fc106a18a693124ff20bb246f1b9a710a9cc1f1ee5fbc1d40',
  '0005-admin.ts': '1a383bf93e76ed873f71e591eb47fd179cf7d027bac096e998f7791af1d070d0',
  '0006-api.ts': 'f5622afc033d358be6c200314db9aaa6b693f51f425b05d81a082c99a9e93bfd',
  '0007-operations.ts': 'd97c79eca42566d82e1508330f94b187da744bb08f5cda0085f453462ce39855',
};

describe('released migrations', () => {
  // A database that has run a migration never runs it again, so an edit would reach only new databases.
  it('are never edited', async () => {
    const found = {};
    for (const file of Object.keys(RELEASED)) {
      const text = await readFile(new URL(`../../migrations/${file}`, import.meta.url), 'utf8');
      found[file] = createHash('sha256').update(text.replaceAll('\r\n', '\n')).digest('hex');
    }
    assert.deepEqual(found, RELEASED);
  });
});
