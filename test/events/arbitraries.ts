import fc from 'fast-check';

// Few words, so that matches are common, and among them the awkward ones.
const word = fc.constantFrom('a', 'a', 'b', 'b', 'c', 'A', '', 'é', 'a*', '##');
const dotted = (part, maxLength) => fc.array(part, { maxLength }).map((words) => words.join('.'));
const wildcard = fc.constantFrom('*', '#');

export const routingKey = dotted(
  fc.oneof({ arbitrary: word, weight: 12 }, { arbitrary: wildcard, weight: 1 }),
  5,
);
export const pattern = dotted(fc.oneof(word, wildcard), 5);

const headersOf = (minKeys) =>
  fc.dictionary(fc.constantFrom('kind', 'region', 'Kind', 'size'), fc.constantFrom('1', '2', ''), {
    minKeys,
    noNullPrototype: true,
  });
export const headers = headersOf(0);

/** A subscription of each kind, without its exchange. */
export const bindingOf = {
  topic: pattern.map((topic) => ({ topic })),
  direct: dotted(fc.oneof(word, wildcard), 2).map((direct) => ({ direct })),
  fanout: fc.constant({ fanout: true }),
  headers: fc.oneof(
    headers.map((allHeaders) => ({ allHeaders })),
    headersOf(1).map((anyHeaders) => ({ anyHeaders })),
  ),
};
