import type { Knex } from 'knex';

/** 0.1.0 lets every token and every store's admin do anything in the store. */
export const oldestRelease = '0.2.0';

const TABLES = `
  -- Null if the plugin does not say, and so has the default.
  ALTER TABLE storejobs.job_types ADD merchants_may text[];

  -- "reach" is whose rights a token has at most. Its scopes narrow those, unless they are null.
  ALTER TABLE storejobs.api_tokens
    ADD reach        text NOT NULL DEFAULT 'merchant' CHECK (reach IN ('merchant', 'operator')),
    ADD job_types    uuid[],
    ADD routing_keys text[],
    ADD expires_at   timestamptz;

  -- The jobs that a merchant has cancelled, until they are retried.
  CREATE TABLE storejobs.merchant_cancellations (
    tenant int NOT NULL,
    job    bigint NOT NULL,
    PRIMARY KEY (tenant, job)
  );

  -- These outlast the jobs that they are about, and must still be kept from merchants who may not see the type.
  ALTER TABLE storejobs.attempt_errors ADD type int;
  ALTER TABLE storejobs.event_log ADD type int;
  ALTER TABLE storejobs.batches ADD types int[] NOT NULL DEFAULT '{}';
  ALTER TABLE storejobs.audit_trail ADD types int[] NOT NULL DEFAULT '{}';

  -- The types that merchants can see share the row whose hidden_type is 0.
  ALTER TABLE storejobs.run_counts ADD hidden_type int NOT NULL DEFAULT 0,
    DROP CONSTRAINT run_counts_pkey, ADD PRIMARY KEY (tenant, minutes, starts_at, hidden_type);

  -- Null until the alert has been addressed to those who subscribe.
  ALTER TABLE storejobs.alerts ADD exchange text`;

const TYPES_OF_BATCHES = `
  UPDATE storejobs.batches b SET types = found.types
  FROM (
    SELECT member.tenant, member.batch, array_agg(DISTINCT job.type) AS types
    FROM storejobs.batch_members member
    JOIN (
      SELECT tenant, id, type FROM storejobs.history
      UNION ALL SELECT tenant, id, type FROM storejobs.ready
      UNION ALL SELECT tenant, id, type FROM storejobs.scheduled
      UNION ALL SELECT tenant, id, type FROM storejobs.awaiting
      UNION ALL SELECT tenant, id, type FROM storejobs.running
    ) job ON job.tenant = member.tenant AND job.id = member.job
    GROUP BY 1, 2
  ) found
  WHERE b.tenant = found.tenant AND b.id = found.batch`;

/** An entry's subject begins with its type's name, which a job's number or the rest of a search may follow. */
const TYPES_OF_AUDIT_ENTRIES = `
  UPDATE storejobs.audit_trail SET types = CASE
    WHEN action LIKE 'batch.%' THEN ARRAY(
      SELECT unnest(b.types) FROM storejobs.batches b
      WHERE b.tenant = audit_trail.tenant AND b.id = substring(subject FROM ' #([0-9]{1,18})$')::bigint
    )
    ELSE ARRAY(
      SELECT no FROM storejobs.job_types
      WHERE subject = name OR starts_with(subject, name || ' #') OR starts_with(subject, name || ' · ')
    )
  END
  WHERE action ~ '^(job|batch|schedule|plugin)[.]'`;

/**
 * The trail has names but no roles. A name is an operator's if it is the command line's, if it is or was an operator's
 * login, or if it has done what only operators can, which is all that shows of a host's own users. A store's admin
 * can give a user any name, so one that the store's users have ever had proves nothing.
 */
const REACH_OF_TOKENS = `
  WITH operator AS MATERIALIZED (
    SELECT name FROM storejobs.users WHERE role = 'operator'
    UNION SELECT subject FROM storejobs.audit_trail WHERE tenant = 0 AND action LIKE 'user.%'
    UNION SELECT actor FROM storejobs.audit_trail WHERE tenant = 0 OR action LIKE 'store.%'
  ), made AS MATERIALIZED (
    SELECT t.id, t.tenant, (
      SELECT actor FROM storejobs.audit_trail
      WHERE tenant = t.tenant AND action = 'token.create' AND subject = t.name
        AND at BETWEEN t.created_at AND t.created_at + interval '1 minute'
      ORDER BY at LIMIT 1
    ) AS actor
    FROM storejobs.api_tokens t
  )
  UPDATE storejobs.api_tokens t SET reach = 'operator'
  FROM made
  WHERE made.id = t.id
    AND (made.actor = 'command line' OR made.actor LIKE '% (command line)' OR made.actor IN (TABLE operator))
    AND NOT EXISTS (SELECT FROM storejobs.users WHERE tenant = made.tenant AND name = made.actor)
    AND NOT EXISTS (
      SELECT FROM storejobs.audit_trail WHERE tenant = made.tenant AND action LIKE 'user.%' AND subject = made.actor
    )`;

export async function up(knex: Knex): Promise<void> {
  await knex.raw([TABLES, TYPES_OF_BATCHES, TYPES_OF_AUDIT_ENTRIES, REACH_OF_TOKENS].join(';'));
}

/** Tokens that have scopes or an expiry are revoked, since they would gain by losing those. */
export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    ALTER TABLE storejobs.alerts DROP exchange;
    DELETE FROM storejobs.run_counts WHERE hidden_type <> 0;
    ALTER TABLE storejobs.run_counts DROP hidden_type, ADD PRIMARY KEY (tenant, minutes, starts_at);
    ALTER TABLE storejobs.audit_trail DROP types;
    ALTER TABLE storejobs.batches DROP types;
    ALTER TABLE storejobs.event_log DROP type;
    ALTER TABLE storejobs.attempt_errors DROP type;
    DROP TABLE storejobs.merchant_cancellations;
    DELETE FROM storejobs.api_tokens WHERE num_nonnulls(job_types, routing_keys, expires_at) > 0;
    ALTER TABLE storejobs.api_tokens DROP reach, DROP job_types, DROP routing_keys, DROP expires_at;
    ALTER TABLE storejobs.job_types DROP merchants_may;
  `);
}
