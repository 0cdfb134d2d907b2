/** Turns chunks of text into lines, and never holds much more than `longest` characters. */
export class LineSplitter {
  private unfinished = '';

  constructor(private readonly longest: number) {}

  /** The lines that this chunk completes. A line that has grown too long comes out in pieces. */
  add(chunk: string): string[] {
    const lines = chunk.split('\n');
    lines[0] = this.unfinished + lines[0];
    this.unfinished = lines.at(-1)!.length > this.longest ? '' : lines.pop()!;
    return lines;
  }

  /** What has come since the last line break. */
  takeRest(): string {
    const rest = this.unfinished;
    this.unfinished = '';
    return rest;
  }
}
