import type { Address } from './mailer.js';

function customer(number: number): Address {
  return { name: `Customer ${number}`, address: `customer-${number}@example.com` };
}

/** Those who shop at the demo stores. Their addresses are at a domain that takes no mail. */
export const CUSTOMERS = Array.from({ length: 20 }, (_, index) => customer(index + 1));

/** The demo stores, each with what it sells and a price list to import. */
export const DEMO_STORES = [
  {
    tenant: { id: 'bosphorus-rugs', name: 'Bosphorus Rugs', timeZone: 'Europe/Istanbul' },
    currency: 'TRY',
    products: [
      { sku: 'RUG-1', name: 'Wool kilim', cents: 845_000 },
      { sku: 'RUG-2', name: 'Hall runner', cents: 420_000 },
      { sku: 'RUG-3', name: 'Cushion cover', cents: 65_000 },
    ],
    priceList: ['SKU;Name;Price;Stock', 'RUG-4;Silk rug;24.500,00;2', 'RUG-5;Rug pad;349,90;60'],
  },
  {
    tenant: { id: 'hudson-books', name: 'Hudson Books', timeZone: 'America/New_York' },
    currency: 'USD',
    products: [
      { sku: 'BOOK-1', name: 'Pocket atlas', cents: 1495 },
      { sku: 'BOOK-2', name: 'Field guide to birds', cents: 2400 },
      { sku: 'BOOK-3', name: 'Lined notebook', cents: 650 },
    ],
    // Its import fails, so that there is a failed job to look at.
    priceList: [
      'SKU,Name,Price,Stock',
      'BOOK-4,Bread cookbook,32.00,12',
      'BOOK-5,Signed first edition,call us,1',
    ],
  },
  {
    tenant: { id: 'west-lake-tea', name: 'West Lake Tea', timeZone: 'Asia/Shanghai' },
    currency: 'CNY',
    products: [
      { sku: 'TEA-1', name: 'Dragon Well, 100 g', cents: 16_800 },
      { sku: 'TEA-2', name: 'Jasmine pearls, 100 g', cents: 9800 },
      { sku: 'TEA-3', name: 'Clay teapot', cents: 36_000 },
    ],
    priceList: ['SKU,Name,Price,Stock', 'TEA-4,Bamboo tray,¥128.00,25', 'TEA-5,Tasting cups,¥58.00,80'],
  },
];

/** Where `webhook-receiver.ts` listens. It is the only local address to which the demo lets webhooks go. */
export const RECEIVER = {
  address: '127.0.0.1',
  port: 4010,
  secret: `whsec_${Buffer.from('only for the demo receiver').toString('base64')}`,
};
