import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- An operator belongs to no store. "login" is the name in the form that logins are compared in.
    CREATE TABLE storejobs.users (
      id            int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      tenant        int,
      name          text NOT NULL,
      login         text NOT NULL UNIQUE,
      role          text NOT NULL,
      password_hash text NOT NULL,
      last_login_at timestamptz,
      CHECK ((role = 'operator') = (tenant IS NULL))
    );
    CREATE INDEX users_by_tenant ON storejobs.users (tenant);

    CREATE TABLE storejobs.user_sessions (
      token_hash text PRIMARY KEY,
      user_id    int NOT NULL REFERENCES storejobs.users ON DELETE CASCADE,
      expires_at timestamptz NOT NULL
    );
    CREATE INDEX user_sessions_by_user ON storejobs.user_sessions (user_id);

    CREATE TABLE storejobs.login_attempts (
      key        text PRIMARY KEY,
      count      int NOT NULL,
      expires_at timestamptz NOT NULL
    );

    CREATE TABLE storejobs.audit_trail (
      tenant  int NOT NULL,
      id      bigint GENERATED ALWAYS AS IDENTITY,
      at      timestamptz NOT NULL DEFAULT now(),
      actor   text NOT NULL,
      action  text NOT NULL,
      subject text NOT NULL,
      before  json,
      after   json,
      PRIMARY KEY (tenant, id)
    );

    -- Only an attempt that fails pays for this.
    CREATE INDEX attempt_errors_by_time ON storejobs.attempt_errors (tenant, at);

    -- run_counts and last_successes cover every run that ended before "until". The table has one row.
    CREATE TABLE storejobs.roll_up (until timestamptz NOT NULL);
    INSERT INTO storejobs.roll_up VALUES (now());

    CREATE TABLE storejobs.run_counts (
      tenant    int NOT NULL,
      minutes   int NOT NULL,
      starts_at timestamptz NOT NULL,
      succeeded bigint NOT NULL,
      failed    bigint NOT NULL,
      PRIMARY KEY (tenant, minutes, starts_at)
    );

    CREATE TABLE storejobs.last_successes (
      tenant int NOT NULL,
      type   int NOT NULL,
      at     timestamptz NOT NULL,
      PRIMARY KEY (tenant, type)
    );

    -- When store_loads was filled, how long that took, and each type's waiting jobs then. It has one row.
    CREATE TABLE storejobs.load_survey (
      taken_at        timestamptz NOT NULL,
      took            interval NOT NULL,
      waiting_by_type jsonb NOT NULL
    );
    INSERT INTO storejobs.load_survey VALUES (now(), '0', '{}');

    CREATE TABLE storejobs.store_loads (
      tenant     int PRIMARY KEY,
      enqueued   bigint NOT NULL,
      oldest_due timestamptz,
      processing bigint NOT NULL,
      failures   bigint NOT NULL
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP INDEX storejobs.attempt_errors_by_time;
    DROP TABLE storejobs.store_loads, storejobs.load_survey, storejobs.last_successes, storejobs.run_counts,
      storejobs.roll_up, storejobs.audit_trail, storejobs.login_attempts, storejobs.user_sessions,
      storejobs.users CASCADE;
  `);
}
