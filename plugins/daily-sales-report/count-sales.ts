import type { Knex } from 'knex';
import type { IJob, JobData } from 'storejobs';
import { demoOf } from '../demo-store/services.js';

/** The parts of a report, in their order. */
export const SECTIONS = ['totals', 'products', 'customers'] as const;

/** Keeps a section well within the size of a job's result. */
const MOST_ROWS = 50;

const ORDERS =
  'SELECT * FROM demo_shop.orders WHERE tenant_id = :tenantId AND paid_at >= :from AND paid_at < :to';

const QUERIES = {
  totals: {
    headings: ['Orders', 'Sales'],
    sql: `SELECT count(*)::int AS orders, coalesce(sum(cents), 0) / 100.0 AS sales FROM (${ORDERS}) o`,
  },
  products: {
    headings: ['SKU', 'Best-selling products', 'Quantity', 'Sales'],
    sql: `
      SELECT sku, max(name) AS name, sum(quantity)::int AS quantity, sum(item.cents * quantity) / 100.0 AS sales
      FROM (${ORDERS}) o, jsonb_to_recordset(items) AS item(sku text, name text, cents bigint, quantity int)
      GROUP BY sku ORDER BY sales DESC, sku LIMIT ${MOST_ROWS}`,
  },
  customers: {
    headings: ['E-mail', 'Best customers', 'Orders', 'Sales'],
    sql: `
      SELECT left(lower(customer ->> 'address'), 320) AS address, left(max(customer ->> 'name'), 200) AS name,
             count(*)::int AS orders, sum(cents) / 100.0 AS sales
      FROM (${ORDERS}) o
      GROUP BY address ORDER BY sales DESC, address LIMIT ${MOST_ROWS}`,
  },
};

/** Rows of cells, the headings first. */
export type Table = (string | number)[][];

interface SectionData {
  section: (typeof SECTIONS)[number];
  from: string;
  to: string;
}

/** One section of a store's report. */
export async function countSection(
  knex: Knex,
  tenantId: string,
  { section, from, to }: SectionData,
): Promise<Table> {
  const { headings, sql } = QUERIES[section];
  // As JSON, exact amounts arrive as numbers. A float would be rounded as the server's settings say.
  const { rows } = await knex.raw<{ rows: { cells: Record<string, string | number> }[] }>(
    `SELECT to_json(line) AS cells FROM (${sql}) line`,
    { tenantId, from, to },
  );
  return [headings, ...rows.map(({ cells }) => Object.values(cells))];
}

/** One member of a report's batch. If it fails, it alone is retried. */
export class CountSales implements IJob<SectionData, Table> {
  readonly jobTypeId = '17b6c8e4-0f35-4a9d-86c2-a3e9d45f7b10';
  readonly name = 'Count sales';
  readonly description = 'Works out one section of a sales report.';
  readonly dataSchema = {
    type: 'object',
    required: ['section', 'from', 'to'],
    properties: {
      section: { enum: SECTIONS },
      from: { type: 'string', format: 'date-time' },
      to: { type: 'string', format: 'date-time' },
    },
  };

  execute({ tenantId, data, services }: JobData<SectionData>): Promise<Table> {
    return countSection(demoOf(services).shop.knex, tenantId, data);
  }
}
