import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- secret_fields are the settings that have ever been secret, so that an older plugin cannot expose one.
    CREATE TABLE storejobs.integrations (
      no              int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      id              text COLLATE "C" NOT NULL UNIQUE,
      name            text NOT NULL,
      description     text NOT NULL DEFAULT '',
      settings_schema json,
      secret_fields   text[] NOT NULL DEFAULT '{}',
      limits          jsonb
    );

    -- Null for a type that belongs to no integration.
    ALTER TABLE storejobs.job_types ADD integration int;

    -- A version is never used twice, so a copy from before an uninstall cannot pass for a current one.
    CREATE SEQUENCE storejobs.installation_versions;

    -- settings has the values that are not secret. secrets has the others, encrypted with the key that key_id names,
    -- and secret_fields says which those are. lacks_key is set while the jobs are held because no node has that key.
    -- renewer is the one job that may renew the settings, until renewing_until. A row with uninstalled_at is kept
    -- only for the undos of the jobs that uninstalling has cancelled.
    CREATE TABLE storejobs.installations (
      tenant        int NOT NULL,
      integration   int NOT NULL,
      settings      json NOT NULL DEFAULT '{}',
      secrets       text,
      secret_fields text[] NOT NULL DEFAULT '{}',
      key_id        text,
      version       bigint NOT NULL DEFAULT nextval('storejobs.installation_versions'),
      installed_at  timestamptz NOT NULL DEFAULT now(),
      saved_at      timestamptz NOT NULL DEFAULT now(),
      lacks_key     boolean NOT NULL DEFAULT false,
      renewer       uuid,
      renewing_until timestamptz,
      uninstalled_at timestamptz,
      PRIMARY KEY (tenant, integration)
    );
    CREATE INDEX installations_lacking_key ON storejobs.installations (key_id) WHERE lacks_key;
    CREATE INDEX installations_uninstalled ON storejobs.installations (uninstalled_at) WHERE uninstalled_at IS NOT NULL;

    -- The ids of the encryption keys that a job server has.
    ALTER TABLE storejobs.nodes ADD key_ids text[];

    -- How an integration fares in a store. There is a row only once it has had trouble; see worker/integration-holds.sql.
    CREATE TABLE storejobs.integration_holds (
      tenant        int NOT NULL,
      integration   int NOT NULL,
      -- Why its jobs are held and since when, or null. ended_at is when the last hold ended.
      reason        text,
      since         timestamptz,
      ended_at      timestamptz,
      -- The job whose error last showed the trouble.
      culprit       bigint,
      culprit_type  int,
      -- The different jobs that have failed in a row.
      failed_jobs   bigint[] NOT NULL DEFAULT '{}',
      -- How many probes there have been, when the next is due, the latest one, and the latest few.
      probes        int NOT NULL DEFAULT 0,
      probe_at      timestamptz,
      probe         bigint,
      probe_type    int,
      probed        bigint[] NOT NULL DEFAULT '{}',
      -- When the backlog began to come back after an outage, and how many jobs have started since.
      ramp_from     timestamptz,
      ramp_started  int NOT NULL DEFAULT 0,
      put_off_until timestamptz,
      PRIMARY KEY (tenant, integration)
    );

    CREATE INDEX job_types_by_integration ON storejobs.job_types (integration) WHERE integration IS NOT NULL;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.integration_holds, storejobs.installations, storejobs.integrations CASCADE;
    DROP SEQUENCE storejobs.installation_versions;
    ALTER TABLE storejobs.job_types DROP integration;
    ALTER TABLE storejobs.nodes DROP key_ids;
  `);
}
