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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('DROP TABLE storejobs.api_tokens');
}
