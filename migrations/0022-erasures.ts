import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- A request to erase some values from a store. "wanted" has them until it is finished, so that any node can go on with
    -- it once "leased_until" has passed. The counts are null until then. merchant_counts leaves out hidden job types.
    -- own_keys has, for as long, the keys built from a value that have turned out to be the customer's.
    CREATE TABLE storejobs.erasures (
      tenant          int NOT NULL,
      id              uuid NOT NULL,
      wanted          json,
      own_keys        text[],
      by_merchant     boolean NOT NULL,
      started_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
      finished_at     timestamptz,
      percent         int NOT NULL DEFAULT 0,
      lease           uuid,
      leased_until    timestamptz NOT NULL,
      counts          jsonb,
      merchant_counts jsonb,
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX erasures_unfinished ON storejobs.erasures (leased_until) WHERE finished_at IS NULL;

    -- What an unfinished erasure has found, so that nothing is counted twice. "kind" is the count that it adds to, "ref" is
    -- the id of the job, event or line, and "hidden" says that merchants may not know of it.
    CREATE TABLE storejobs.erasure_findings (
      tenant  int NOT NULL,
      erasure uuid NOT NULL,
      kind    text COLLATE "C" NOT NULL,
      ref     bigint NOT NULL,
      amount  int NOT NULL,
      hidden  boolean NOT NULL,
      PRIMARY KEY (tenant, erasure, kind, ref)
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('DROP TABLE storejobs.erasure_findings, storejobs.erasures CASCADE');
}
