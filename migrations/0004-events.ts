import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    CREATE TABLE storejobs.exchanges (
      name text COLLATE "C" PRIMARY KEY,
      kind text NOT NULL
    );
    INSERT INTO storejobs.exchanges VALUES ('default', 'topic');

    -- One row for each version of a job type's subscriptions. Events are routed by all the active ones.
    -- A retired one keeps its row, so that it is recognised when old code loads it again.
    CREATE TABLE storejobs.subscriptions (
      type          int NOT NULL,
      digest        text COLLATE "C" NOT NULL,
      bindings      jsonb NOT NULL,
      secret_fields text[] NOT NULL,
      active        boolean NOT NULL,
      deployed_at   timestamptz NOT NULL,
      held_since    timestamptz NOT NULL,
      held_until    timestamptz NOT NULL,
      PRIMARY KEY (type, digest)
    );

    -- One row. Its version rises with every change to the two tables above that affects routing.
    CREATE TABLE storejobs.routing (
      one     boolean PRIMARY KEY CHECK (one),
      version bigint NOT NULL
    );
    INSERT INTO storejobs.routing VALUES (true, 1);

    -- meta is what each of the event's jobs carries. An idempotency key lasts as long as its event.
    CREATE SEQUENCE storejobs.event_ids;
    CREATE TABLE storejobs.events (
      id              bigint NOT NULL,
      created_at      timestamptz NOT NULL,
      tenant          int NOT NULL,
      jobs            bigint[] NOT NULL,
      types           int[] NOT NULL,
      data            text NOT NULL,
      meta            jsonb NOT NULL,
      idempotency_key text COLLATE "C",
      PRIMARY KEY (tenant, id)
    );
    CREATE UNIQUE INDEX events_by_key ON storejobs.events (idempotency_key, tenant)
      WHERE idempotency_key IS NOT NULL;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.events, storejobs.routing, storejobs.subscriptions, storejobs.exchanges CASCADE;
    DROP SEQUENCE storejobs.event_ids;
  `);
}
