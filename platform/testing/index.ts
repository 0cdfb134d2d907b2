export { runJob } from './run-job.js';
export { createTestPlatform, startTestCluster } from './test-cluster.js';

export type { TestEvent } from './event-meta.js';
export type { TestFile } from './memory-files.js';
export type { LoggedLine } from './memory-logger.js';
export type { TestPlatformOptions, TestSurroundings } from './open-test-platform.js';
export type { Stubs } from './recording-services.js';
export type { RunJobOptions, RunJobResult } from './run-job.js';
export type { RunRecord, ScheduledJob } from './run-record.js';
export type { StepScript } from './step-script.js';
export type { TestCluster } from './test-cluster.js';
export type { AdvanceOptions, DrainOptions, JobFilter, TestPlatform } from './test-platform.js';
