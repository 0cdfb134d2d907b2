/** What comes before the decimals. The other of the two may separate thousands. */
export type DecimalMark = 'point' | 'comma';

/** Digits in threes, or as India groups them, with one of these marks or a space or an apostrophe between. */
function notation(decimal: string, thousands: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}(?<group>[${thousands} '’])(?:\d{2,3}\k<group>)*\d{3}`;
  return new RegExp(String.raw`^(?=.?\d)(?<whole>\d*|${grouped})(?:[${decimal}](?<decimals>\d*|-{1,2}))?$`);
}

const NOTATIONS = { point: notation('.', ','), comma: notation(',', '.') };

/** The value of a number that has no sign, or `undefined` if the text is none with this decimal mark. */
export function readNumber(text: string, mark: DecimalMark): number | undefined {
  const { whole, decimals = '' } = NOTATIONS[mark].exec(text)?.groups ?? {};
  return whole === undefined
    ? undefined
    : Number(`0${whole.replace(/\D/g, '')}.${decimals.replaceAll('-', '')}`);
}

/** The decimal mark that the text must have, if only one makes it a number: `12,5` tells, and `1,250` does not. */
export function decimalMarkOf(text: string): DecimalMark | undefined {
  const marks = (['point', 'comma'] as const).filter((mark) => readNumber(text, mark) !== undefined);
  return marks.length === 1 ? marks[0] : undefined;
}

/** A number such as `1.25E+03`, and how many decimals it has once it is written out. That can be below zero. */
export function readScientific(text: string): { value: number; decimals: number } | undefined {
  const [, first, rest = '', exponent] = /^(\d)(?:[.,](\d+))?E([+-]?\d{1,3})$/.exec(text) ?? [];
  if (first === undefined) return undefined;
  return { value: Number(`${first}.${rest}e${exponent}`), decimals: rest.length - Number(exponent) };
}
