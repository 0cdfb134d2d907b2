import { type JobData, NonRetryableError } from 'storejobs';
import type { Address } from './mailer.js';
import { demoOf } from './services.js';

/** Whom a job's store writes as, and in what currency. */
export async function letterheadOf({
  services,
  getTenant,
}: Pick<JobData, 'services' | 'getTenant'>): Promise<{ from: Address; currency: string }> {
  const { id, name } = await getTenant();
  const settings = await demoOf(services).shop.findSettings(id);
  if (!settings)
    throw new NonRetryableError('The store has no e-mail address or currency. Set them, and retry.');
  return { from: { name, address: settings.email }, currency: settings.currency };
}
