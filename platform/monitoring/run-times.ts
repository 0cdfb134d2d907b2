/** The upper bounds of every histogram's buckets, in seconds. */
export const BUCKETS = [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800];

const NAME = 'storejobs_run_seconds';

interface Tally {
  counts: number[];
  sum: number;
}

/**
 * The histogram of run times. It is the one metric that every job touches, and prom-client's own would take
 * a fiftieth of a busy server's time.
 */
export class RunTimes {
  private readonly byType = new Map<string, Tally>();

  /** Starts a type's series at 0. */
  zero(jobType: string): Tally {
    const tally = { counts: [0, ...BUCKETS].fill(0), sum: 0 };
    this.byType.set(jobType, tally);
    return tally;
  }

  observe(jobType: string, seconds: number): void {
    const tally = this.byType.get(jobType) ?? this.zero(jobType);
    let bucket = 0;
    while (bucket < BUCKETS.length && seconds > BUCKETS[bucket]!) bucket += 1;
    tally.counts[bucket]! += 1;
    tally.sum += seconds;
  }

  /** In Prometheus's text format. */
  text(): string {
    const lines = [`# HELP ${NAME} How long attempts on this node took.`, `# TYPE ${NAME} histogram`];
    for (const [jobType, { counts, sum }] of this.byType) {
      const label = `job_type="${jobType.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
      let total = 0;
      for (const [bucket, count] of counts.entries()) {
        lines.push(`${NAME}_bucket{le="${BUCKETS[bucket] ?? '+Inf'}",${label}} ${(total += count)}`);
      }
      lines.push(`${NAME}_sum{${label}} ${sum}`, `${NAME}_count{${label}} ${total}`);
    }
    return `${lines.join('\n')}\n`;
  }
}
