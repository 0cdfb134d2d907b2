/** Tracing headers: the W3C's, then those of Zipkin, Jaeger, gRPC, SkyWalking, .NET and monitoring services. */
const NAMES = new Set([
  'traceparent',
  'tracestate',
  'baggage',
  'b3',
  'uber-trace-id',
  'grpc-trace-bin',
  'sw8',
  'correlation-context',
  'diagnostic-id',
  'mt-activity-id',
  'elastic-apm-traceparent',
  'newrelic',
  'sentry-trace',
  'x-amzn-trace-id',
  'x-cloud-trace-context',
  'x-dynatrace',
]);
const PREFIXES = [
  'x-b3-',
  'uberctx-',
  'sw8-',
  'ot-tracer-',
  'ot-baggage-',
  'x-datadog-',
  'dd-pathway-ctx',
  'x-instana-',
];

/** Whether a header is one that tracing tools add, with a new value each time that something is sent. */
export function isTracingHeader(name: string): boolean {
  const lower = name.toLowerCase();
  return NAMES.has(lower) || PREFIXES.some((prefix) => lower.startsWith(prefix));
}
