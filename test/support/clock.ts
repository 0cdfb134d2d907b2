/** Lets this process's clock be wrong. Returns the function that says by how much. */
export function loosenClock() {
  const realNow = Date.now;
  let errorMs = 0;
  const now = () => realNow() + errorMs;
  globalThis.Date = new Proxy(Date, {
    construct: (RealDate, args) => new RealDate(...(args.length > 0 ? args : [now()])),
    get: (RealDate, member) => (member === 'now' ? now : RealDate[member]),
  });
  return (byMs) => void (errorMs = byMs);
}
