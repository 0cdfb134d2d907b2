import type { Finding } from './erasures.js';
import { KeyForms } from './key-forms.js';

/** What is known to be the customer's, by the kinds and refs of findings. It lasts from pass to pass. */
export class Owned {
  private readonly names = new Set<string>();
  /** The forms of the keys whose copies are looked for. */
  readonly forms = new KeyForms();

  constructor(findings: readonly Pick<Finding, 'kind' | 'ref'>[] = []) {
    for (const { kind, ref } of findings) this.add(kind, ref);
  }

  get size(): number {
    return this.names.size;
  }

  add(kind: Finding['kind'], ref: number): void {
    this.names.add(`${kind} ${ref}`);
    if (kind.startsWith('form ')) this.forms.add(kind.slice('form '.length));
  }

  has(kind: Finding['kind'], ref: number): boolean {
    return this.names.has(`${kind} ${ref}`);
  }
}
