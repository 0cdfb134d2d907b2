/** What a job type can let a store's own users and tokens do with it. */
export const MERCHANT_RIGHTS = ['see', 'retry', 'cancel', 'run', 'disable'] as const;
export type MerchantRight = (typeof MERCHANT_RIGHTS)[number];
