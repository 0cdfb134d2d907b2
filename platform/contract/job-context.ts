/** Where a recurring job runs. */
export const JobContext = {
  /** On one job server, through the shared queue. */
  Service: 'Service',
  /** On every web node, off the queue. */
  InProcess: 'InProcess',
} as const;

export type JobContext = (typeof JobContext)[keyof typeof JobContext];
