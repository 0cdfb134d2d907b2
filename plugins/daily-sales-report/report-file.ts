import { stringify } from 'csv-stringify/sync';
import type { JobData } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import type { Mail } from '../demo-store/mailer.js';
import { formatMoney } from '../demo-store/money.js';
import type { Table } from './count-sales.js';

/** A report that has been saved. */
export interface Report {
  /** Such as "2 orders, $25.00". */
  readonly summary: string;
  /** From the store to itself, with the file attached. */
  readonly mail: Omit<Mail, 'id'>;
}

/** Puts a report's sections, the totals first, in a CSV file that can be downloaded from the job's page. */
export async function saveReport(
  job: Pick<JobData, 'services' | 'getTenant' | 'files'>,
  [firstDay, lastDay]: readonly [string, string],
  sections: readonly Table[],
): Promise<Report> {
  const { from, currency } = await letterheadOf(job);
  const days = firstDay === lastDay ? firstDay : `${firstDay} to ${lastDay}`;
  const [orders, sales] = sections[0]![1] as [number, number];
  const summary = `${orders} ${orders === 1 ? 'order' : 'orders'}, ${formatMoney(sales * 100, currency)}`;
  const rows = [[from.name, days, currency], ...sections.flatMap((section) => [[], ...section])];
  // Customers choose their own names, and a spreadsheet would run one that looks like a formula.
  const content = stringify(rows, {
    bom: true,
    record_delimiter: 'windows',
    escape_formulas: true,
    quoted_string: true,
  });

  const fileName = `sales-${days.replaceAll(' ', '-')}.csv`;
  await job.files.write('report', content, { fileName, contentType: 'text/csv' });
  const mail = {
    from,
    to: from,
    subject: `Sales of ${days}: ${summary}`,
    text: `${from.name} had ${summary} ${firstDay === lastDay ? 'on' : 'from'} ${days}. The details are attached.\n`,
    attachments: [{ filename: fileName, content }],
  };
  return { summary, mail };
}
