import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- "ending" is the secret's last characters, by which its owner can recognise it.
    CREATE TABLE storejobs.api_tokens (
      id           int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      tenant       int NOT NULL,
      name         text NOT NULL,
      read_only    boolean NOT NULL,
      secret_hash  text NOT NULL UNIQUE,
      ending       text NOT NULL,
      created_at   timestamptz NOT NULL DEFAULT now(),
      last_used_at timestamptz
    );
    CREATE INDEX api_tokens_by_tenant ON storejobs.api_tokens (tenant);

    -- The answers to requests that came with a key. "fingerprint" is a hash of the request.
    CREATE TABLE storejobs.idempotency_keys (
      created_at  timestamptz NOT NULL DEFAULT now(),
      tenant      int NOT NULL,
      key         text COLLATE "C" NOT NULL,
      fingerprint text NOT NULL,
      answer      json NOT NULL,
      PRIMARY KEY (tenant, key)
    );
    CREATE INDEX idempotency_keys_by_age ON storejobs.idempotency_keys (created_at);
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('DROP TABLE storejobs.idempotency_keys, storejobs.api_tokens');
}
