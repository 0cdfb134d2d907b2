type Header = readonly [name: string, value: string | undefined];

interface Branch<Value> {
  readonly next: Map<string, Branch<Value>>;
  readonly values: Value[];
}

/** Each header as one string. A name holds no line break, so different headers give different strings. */
function labelsOf(headers: readonly Header[]): string[] {
  return headers.map(([name, value]) => `${name}\n${value}`);
}

/** Sets of headers, each a path in sorted order. A match follows only the paths that the event's headers spell. */
export class HeaderTree<Value> {
  private readonly root: Branch<Value> = { next: new Map(), values: [] };

  add(wanted: readonly Header[], value: Value): void {
    let branch = this.root;
    for (const label of labelsOf(wanted).sort()) {
      if (!branch.next.has(label)) branch.next.set(label, { next: new Map(), values: [] });
      branch = branch.next.get(label)!;
    }
    branch.values.push(value);
  }

  /** The value of each set that is wholly among these headers. */
  match(headers: readonly Header[]): Value[] {
    const reached = [this.root];
    for (const label of labelsOf(headers).sort()) {
      reached.push(...reached.flatMap((branch) => branch.next.get(label) ?? []));
    }
    return reached.flatMap((branch) => branch.values);
  }
}
