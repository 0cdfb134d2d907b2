import {
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import type { Middleware } from '../contract/middleware.js';

async function inSpan<Result>(
  span: Span,
  work: () => Promise<Result>,
  mask = (text: string) => text,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    // Only the error's name is recorded: its message may hold a customer's data, which does not belong in a trace.
    const { name } = Object(error) as { name?: unknown };
    span.setAttribute('error.type', typeof name === 'string' ? mask(name) : 'Error');
    span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    span.end();
  }
}

/** Makes each run a part of the trace that scheduled it. None unless the host has set up OpenTelemetry. */
export function tracingMiddleware(): Middleware[] {
  if (propagation.fields().length === 0) return [];
  const tracer = trace.getTracer('storejobs');
  const attributesOf = (operation: string, tenantId: string, name: string) => ({
    'messaging.system': 'storejobs',
    'messaging.operation.name': operation,
    'messaging.destination.name': name,
    'storejobs.tenant.id': tenantId,
  });

  const tracing: Middleware = {
    schedule(call, next) {
      const operation = call.event ? 'publish' : 'schedule';
      // A routing key can hold an id, which does not belong in a span's name.
      const name = `${operation} ${call.event?.exchange ?? call.name}`;
      const attributes = {
        ...attributesOf(operation, call.tenantId, call.name),
        'messaging.operation.type': 'send',
      };
      const options = { kind: SpanKind.PRODUCER, attributes };
      return tracer.startActiveSpan(name, options, (span) => {
        // Baggage comes from outside and can be of any size, so it must not be able to fail the call.
        propagation.inject(propagation.deleteBaggage(context.active()), call.context);
        return inSpan(span, next);
      });
    },

    execute({ name, jobData, mask }, next) {
      const attributes = {
        ...attributesOf('process', jobData.tenantId, name),
        'messaging.operation.type': 'process',
        'messaging.message.id': jobData.jobId,
        'storejobs.attempt': jobData.attempt,
      };
      const parent = propagation.extract(ROOT_CONTEXT, jobData.context);
      const options = { kind: SpanKind.CONSUMER, attributes };
      return tracer.startActiveSpan(`process ${name}`, options, parent, (span) => inSpan(span, next, mask));
    },

    step({ name, jobData, mask, step, attempt, isUndo }, next) {
      const operation = isUndo ? 'undo' : 'step';
      const attributes = {
        ...attributesOf(operation, jobData.tenantId, name),
        'messaging.message.id': jobData.jobId,
        'storejobs.step.name': mask(step),
        'storejobs.step.attempt': attempt,
      };
      // A step's name can hold an id, which does not belong in a span's name.
      return tracer.startActiveSpan(`${operation} ${name}`, { attributes }, (span) =>
        inSpan(span, next, mask),
      );
    },
  };
  return [tracing];
}
