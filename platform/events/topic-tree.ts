interface Branch<Value> {
  readonly next: Map<string, Branch<Value>>;
  readonly values: Value[];
  /** Whether the branch stands for `#`, and so can match any number of further words. */
  readonly repeats: boolean;
}

/** Splits a routing key or pattern. As in RabbitMQ, the empty key has no words, but a word may be empty. */
export function wordsOf(key: string): string[] {
  return key === '' ? [] : key.split('.');
}

/** Adds a branch to those reached, with the `#` branches after it, which may stand for no word. */
function reach<Value>(reached: Set<Branch<Value>>, from: Branch<Value> | undefined): void {
  for (let branch = from; branch && !reached.has(branch); branch = branch.next.get('#')) reached.add(branch);
}

/**
 * Topic patterns, by their words. A key is matched against all at once, with no backtracking: each word visits
 * a branch at most once, and only the branches that fit the key so far.
 */
export class TopicTree<Value> {
  private readonly root: Branch<Value> = { next: new Map(), values: [], repeats: false };

  add(pattern: string, value: Value): void {
    let branch = this.root;
    for (const word of wordsOf(pattern)) {
      if (!branch.next.has(word))
        branch.next.set(word, { next: new Map(), values: [], repeats: word === '#' });
      branch = branch.next.get(word)!;
    }
    branch.values.push(value);
  }

  /** The value of each pattern that matches. */
  match(key: string): Value[] {
    let reached = new Set<Branch<Value>>();
    reach(reached, this.root);
    for (const word of wordsOf(key)) {
      const before = reached;
      reached = new Set();
      for (const branch of before) {
        if (branch.repeats) reach(reached, branch);
        reach(reached, branch.next.get(word));
        reach(reached, branch.next.get('*'));
      }
    }
    return [...reached].flatMap((branch) => branch.values);
  }
}
