import type { TestCluster, TestPlatformOptions } from 'storejobs/testing';
import { testClusterOn } from '../../platform/testing/test-cluster.js';
import { sharedCluster } from './cluster.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

let cluster: Promise<TestCluster> | undefined;

/** Call this inside a `describe`. It gives a function that opens a test platform, which is closed when the test ends. */
export function useTestPlatforms() {
  const opened = [];
  afterEach(() => Promise.all(opened.splice(0).map((kit) => kit.close())));

  return async function open(options: TestPlatformOptions = {}) {
    cluster ??= sharedCluster().then(testClusterOn);
    const kit = await (await cluster).createPlatform(options);
    opened.push(kit);
    return kit;
  };
}
