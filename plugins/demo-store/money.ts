interface Priced {
  readonly name: string;
  readonly cents: number;
  readonly quantity: number;
}

/** An amount as mail shows it. */
export function formatMoney(cents: number, currency: string): string {
  return (cents / 100).toLocaleString('en', { style: 'currency', currency });
}

/** In cents. */
export function totalOf(items: readonly Priced[]): number {
  return items.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
}

/** A line of text for each item, and one for the total. */
export function listItems(items: readonly Priced[], currency: string): string {
  const lines = items.map(
    (item) => `${item.quantity} × ${item.name}: ${formatMoney(totalOf([item]), currency)}`,
  );
  return [...lines, `Total: ${formatMoney(totalOf(items), currency)}`].join('\n');
}
