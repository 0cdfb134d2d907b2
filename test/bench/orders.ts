const NAMES = ['Ann Taylor', 'José Álvarez', 'Mehmet Yılmaz', 'Oliver Smith', 'Zoë Müller', 'Priya Nair'];
const GOODS = [
  'Linen shirt',
  'Wool socks',
  'Ceramic mug',
  'Oak tray',
  'Leather belt',
  'Desk lamp',
  'Notebook',
];

/** A job's data with an order's JSON in it, of about this many bytes as JSON. Each order is another, and always the same. */
export function realOrder(n, bytes) {
  let seed = n + 1;
  const below = (most) => (seed = (seed * 48271) % 2147483647) % most;
  const customer = {
    name: NAMES[below(6)],
    email: `shopper${below(1e6)}@example.com`,
    street: `${below(200)} Mill Lane`,
  };
  const lines = [];
  for (let size = 250; size < bytes; size += JSON.stringify(JSON.stringify(lines.at(-1))).length - 1) {
    lines.push({
      id: below(2e9),
      sku: `SKU-${below(1e9).toString(36).toUpperCase()}`,
      title: GOODS[below(7)],
      quantity: 1 + below(4),
      price: (below(20_000) / 100).toFixed(2),
      tax: { rate: 0.2, amount: (below(4000) / 100).toFixed(2) },
      fulfilled: false,
    });
  }
  return {
    orderId: String(1_000_000 + n),
    email: customer.email,
    order: JSON.stringify({ customer, lines }),
  };
}
