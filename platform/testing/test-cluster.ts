import { prepareSchema } from '../database/migrate.js';
import { installClock, installGate } from './controls.js';
import { memoryLogger } from './memory-logger.js';
import { openTestPlatform, type TestPlatformOptions, withDatabase } from './open-test-platform.js';
import type { TestPlatform } from './test-platform.js';
import { QUICK_SETTINGS, startThrowAwayCluster, type ThrowAwayCluster } from './throw-away-cluster.js';

/** One PostgreSQL server for many tests. It and its files go with the process, however that ends. */
export interface TestCluster {
  /** A started platform on a fresh database, with a clock of its own. */
  createPlatform(options?: TestPlatformOptions): Promise<TestPlatform>;
  /** Closes the platforms that are still open, stops the server and deletes its files. */
  close(): Promise<void>;
}

/** A migrated database with the test controls. */
async function newTestDatabase(cluster: ThrowAwayCluster): Promise<string> {
  const url = await cluster.newDatabase();
  await withDatabase(url, async (database) => {
    await installClock(database);
    await prepareSchema(database.settings, { migrate: true, logger: memoryLogger() });
    await installGate(database);
  });
  return url;
}

/** Migrates once, into a database of which each platform then gets a copy. */
export async function testClusterOn(cluster: ThrowAwayCluster): Promise<TestCluster> {
  const template = await newTestDatabase(cluster);
  const open = new Map<string, Promise<TestPlatform>>();
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await Promise.allSettled([...open.values()].map(async (opening) => (await opening).close()));
    await cluster.remove();
  }

  return {
    async createPlatform(options = {}) {
      const url = await cluster.newDatabase(template);
      const opening = openTestPlatform(url, options, async () => {
        await cluster.dropDatabase(url);
        open.delete(url);
      });
      open.set(url, opening);
      return opening;
    },
    close: () => (closing ??= close()),
  };
}

/** Starts a server from the machine's PostgreSQL programs, in a temporary folder and with no open port. */
export async function startTestCluster(): Promise<TestCluster> {
  return testClusterOn(await startThrowAwayCluster(QUICK_SETTINGS));
}

/** A test platform with a server to itself. Many tests are quicker on one `startTestCluster`. */
export async function createTestPlatform(options: TestPlatformOptions = {}): Promise<TestPlatform> {
  const cluster = await startThrowAwayCluster(QUICK_SETTINGS);
  return openTestPlatform(await newTestDatabase(cluster), options, () => cluster.remove());
}
