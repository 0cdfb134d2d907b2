import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

type Collector = () => void;

/** V8 gives `gc` only to the contexts that are made while its flag is set. The host's own setting is kept. */
function findCollector(): Collector | undefined {
  const fromNewContext = () => runInNewContext('globalThis.gc') as Collector | undefined;
  const exposed = fromNewContext();
  if (exposed) return exposed;
  setFlagsFromString('--expose-gc');
  const collector = fromNewContext();
  setFlagsFromString('--no-expose-gc');
  return collector;
}

/** Tells which of some objects no code can reach any more, without keeping any of them alive. */
export class GarbageWatch<Label> {
  private watched: { readonly label: Label; readonly object: WeakRef<object> }[] = [];
  private collector: Collector | undefined;

  get isEmpty(): boolean {
    return this.watched.length === 0;
  }

  add(object: object, label: Label): void {
    this.watched.push({ label, object: new WeakRef(object) });
  }

  /** Blocks the event loop for a full collection. An object that was added or looked at in this same turn survives it. */
  collectNow(): void {
    (this.collector ??= findCollector())?.();
  }

  /** The labels of the objects that have been collected since the last call. */
  takeCollected(): Label[] {
    const collected: Label[] = [];
    this.watched = this.watched.filter(({ label, object }) => {
      const isAlive = object.deref() !== undefined;
      if (!isAlive) collected.push(label);
      return isAlive;
    });
    return collected;
  }
}
