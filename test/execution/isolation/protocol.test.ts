import assert from 'node:assert/strict';
import fc from 'fast-check';
import { jsonOf } from '../../../platform/execution/isolation/protocol.js';

describe('a message between a node and a guest', () => {
  it('is the JSON that it would be with every string escaped', () => {
    const [no, text, base64] = [fc.nat(), fc.string({ unit: 'binary' }), fc.base64String()];
    const kind = fc.constant;
    const linked = fc.oneof(
      fc.tuple(kind('call'), no, fc.oneof(no, fc.array(text)), base64),
      fc.tuple(kind('answer'), no, base64),
      fc.tuple(fc.constantFrom('refusal', 'abort'), no, fc.record({ message: text })),
    );
    const messages = fc.oneof(
      fc.tuple(kind('link'), no, linked),
      fc.tuple(kind('link'), no, no, linked),
      fc.tuple(kind('log'), no, text),
    );
    fc.assert(
      fc.property(messages, (message) => assert.equal(jsonOf(message), JSON.stringify(message))),
      { seed: 1 },
    );
  });
});
