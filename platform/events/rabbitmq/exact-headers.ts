import { isUtf8 } from 'node:buffer';
import type { Connection } from 'amqplib';

/** In a message's header frame, the flags that say which properties follow come after this many bytes. */
const PROPERTY_FLAGS_AT = 19;
const HEADER_FRAME = 2;
/** The flags of the content type and the content encoding, the two properties that come before the headers. */
const FLAGS_BEFORE_HEADERS = [0x8000, 0x4000];

/** A header's value with its AMQP type, in the notation that amqplib takes for sending. */
export interface Typed {
  '!': string;
  value: unknown;
}

/** The value of a decimal header: `digits` holds the 32 bits as they were sent. */
export interface Decimal {
  places: number;
  digits: number;
}

const readDecimal = (bytes: Buffer): Decimal => ({
  places: bytes.readUInt8(),
  digits: bytes.readUInt32BE(1),
});

/** AMQP's kinds of number, by the letter that marks each on the wire. */
const NUMBERS: Record<string, [type: string, size: number, read: (bytes: Buffer) => unknown]> = {
  b: ['int8', 1, (bytes) => bytes.readInt8()],
  B: ['uint8', 1, (bytes) => bytes.readUInt8()],
  s: ['int16', 2, (bytes) => bytes.readInt16BE()],
  u: ['uint16', 2, (bytes) => bytes.readUInt16BE()],
  I: ['int32', 4, (bytes) => bytes.readInt32BE()],
  i: ['uint32', 4, (bytes) => bytes.readUInt32BE()],
  l: ['int64', 8, (bytes) => bytes.readBigInt64BE()],
  L: ['int64', 8, (bytes) => bytes.readBigInt64BE()],
  T: ['timestamp', 8, (bytes) => bytes.readBigUInt64BE()],
  f: ['float', 4, (bytes) => bytes.readFloatBE()],
  d: ['double', 8, (bytes) => bytes.readDoubleBE()],
  D: ['decimal', 5, readDecimal],
};

/** Reads AMQP's encoding from the front of some bytes. */
class FieldReader {
  constructor(private rest: Buffer) {}

  take(size: number): Buffer {
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  shortText(): string {
    return this.take(this.take(1).readUInt8()).toString();
  }

  table(): Record<string, unknown> {
    return Object.fromEntries(this.items((inner) => [inner.shortText(), inner.value()] as const));
  }

  private longBytes(): Buffer {
    return this.take(this.take(4).readUInt32BE());
  }

  private items<Item>(read: (inner: FieldReader) => Item): Item[] {
    const inner = new FieldReader(this.longBytes());
    const items: Item[] = [];
    while (inner.rest.length > 0) items.push(read(inner));
    return items;
  }

  value(): unknown {
    const letter = this.take(1).toString('latin1');
    switch (letter) {
      case 'S': {
        const bytes = this.longBytes();
        return isUtf8(bytes) ? bytes.toString() : bytes;
      }
      case 'x':
        return this.longBytes();
      case 't':
        return this.take(1).readUInt8() !== 0;
      case 'V':
        return null;
      case 'A':
        return this.items((inner) => inner.value());
      case 'F':
        return { '!': 'table', value: this.table() } satisfies Typed;
      default: {
        const [type, size, read] = NUMBERS[letter]!;
        return { '!': type, value: read(this.take(size)) } satisfies Typed;
      }
    }
  }
}

/** The headers in a frame that has some, or `undefined` if they cannot be read, as when they nest too deep. */
function headersIn(frame: Buffer): Record<string, unknown> | undefined {
  try {
    const reader = new FieldReader(frame.subarray(PROPERTY_FLAGS_AT));
    const flags = reader.take(2).readUInt16BE();
    for (const flag of FLAGS_BEFORE_HEADERS) if (flags & flag) reader.shortText();
    return reader.table();
  } catch {
    return undefined;
  }
}

/** The parts of amqplib's connection that it does not publish, and so may change. */
interface Internals {
  unparsed?: { bytes?: unknown };
  recvFrame?: () => { fields?: { headers?: unknown } } | false;
}

/** Whether the bytes begin with a whole header frame: a type, a channel, a size, the content and an end mark. */
function hasHeaderFrame(bytes: unknown): bytes is Buffer {
  if (!Buffer.isBuffer(bytes) || bytes.length < PROPERTY_FLAGS_AT) return false;
  return bytes[0] === HEADER_FRAME && bytes.length >= bytes.readUInt32BE(3) + 8;
}

/**
 * Makes the connection's messages arrive with every number in their headers `Typed` and exact. amqplib rounds
 * 64-bit integers and has no setting against it, so each frame's headers are read again from its bytes. Where
 * that cannot be done, amqplib's own reading stays, and `headerText` refuses what it may have rounded.
 */
export function keepHeadersExact(connection: Connection): void {
  const internals = connection as Internals;
  const receive = internals.recvFrame?.bind(internals);
  if (receive === undefined) return;
  // When a frame is incomplete, amqplib reads more and calls this again, so one call sees the frame whole.
  internals.recvFrame = () => {
    const bytes = internals.unparsed?.bytes;
    const frame = receive();
    if (frame && frame.fields?.headers && hasHeaderFrame(bytes)) {
      frame.fields.headers = headersIn(bytes) ?? frame.fields.headers;
    }
    return frame;
  };
}
