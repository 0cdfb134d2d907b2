// A store's files and own schedules, and erasing and moving its data.
import type { Knex } from 'knex';

/** 0.1.0 would go on running the jobs of a store that is being moved. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- The files that a plugin's form asks for.
    ALTER TABLE storejobs.job_types ADD files json;

    -- A job's files. A row is added only once its content is whole. Several jobs of a store may share one content.
    CREATE TABLE storejobs.job_files (
      job          bigint NOT NULL,
      size         bigint NOT NULL,
      created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
      content      uuid NOT NULL,
      tenant       int NOT NULL,
      -- False for a file that the job has written.
      is_given     boolean NOT NULL,
      name         text NOT NULL,
      file_name    text NOT NULL,
      content_type text NOT NULL,
      PRIMARY KEY (tenant, job, name)
    );
    CREATE INDEX job_files_by_content ON storejobs.job_files (tenant, content);

    -- The bytes of a file, from the first chunk that is written until the last is deleted. The id is random.
    CREATE TABLE storejobs.file_contents (
      id         uuid NOT NULL,
      -- How many bytes count against the store's limit.
      size       bigint NOT NULL,
      -- Set while it is being written or read, and when a job lets go of it. After this time it is deleted, unless a
      -- job has it.
      kept_until timestamptz,
      tenant     int NOT NULL,
      -- How many chunks have been written. Null once their deletion has begun.
      chunks     int,
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX file_contents_by_time ON storejobs.file_contents (kept_until) WHERE kept_until IS NOT NULL;

    -- "no" counts from 0.
    CREATE TABLE storejobs.file_chunks (
      content uuid NOT NULL,
      tenant  int NOT NULL,
      no      int NOT NULL,
      data    bytea NOT NULL,
      PRIMARY KEY (tenant, content, no)
    );
    DO $$
    BEGIN
      ALTER TABLE storejobs.file_chunks ALTER data SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported THEN
      -- The server was built without lz4, and its default compression is too slow for files.
      ALTER TABLE storejobs.file_chunks ALTER data SET STORAGE EXTERNAL;
    END $$;

    -- A named schedule that a person or a token added has an owner, 'store' or 'operator', and the name that they gave it.
    ALTER TABLE storejobs.schedules ADD owner text, ADD label text;

    -- Null if the plugin states none.
    ALTER TABLE storejobs.job_types ADD min_interval_ms float8;

    -- A request to erase some values from a store. "wanted" has them until it is finished, so that any node can go on with
    -- it once "leased_until" has passed. The counts are null until then. merchant_counts leaves out hidden job types.
    -- forms_left lets later erasures know the copies of keys that this one has left; see erasure/key-forms.ts.
    CREATE TABLE storejobs.erasures (
      tenant          int NOT NULL,
      id              uuid NOT NULL,
      wanted          json,
      by_merchant     boolean NOT NULL,
      started_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
      finished_at     timestamptz,
      percent         int NOT NULL DEFAULT 0,
      lease           uuid,
      leased_until    timestamptz NOT NULL,
      counts          jsonb,
      merchant_counts jsonb,
      forms_left      text[],
      PRIMARY KEY (tenant, id)
    );
    CREATE INDEX erasures_unfinished ON storejobs.erasures (leased_until) WHERE finished_at IS NULL;

    -- What an unfinished erasure has found, so that nothing is counted twice. "kind" is the count that it adds to, or a
    -- key's form. "ref" is the id of the job, event or line, or a key's hash. "hidden" says that merchants may not know of it.
    CREATE TABLE storejobs.erasure_findings (
      tenant  int NOT NULL,
      erasure uuid NOT NULL,
      kind    text COLLATE "C" NOT NULL,
      ref     bigint NOT NULL,
      amount  int NOT NULL,
      hidden  boolean NOT NULL,
      PRIMARY KEY (tenant, erasure, kind, ref)
    );

    -- No job of the store is claimed before this time. A move renews it while it waits for running jobs to end.
    ALTER TABLE storejobs.tenants ADD held_until timestamptz;

    -- The stores that are leaving this database, or have left. "state" is "copying", "paused" or "moved". In the last
    -- two the store's row has no id, so no call finds it. "destination" is for people, and "destination_id" tells one
    -- database from another. "token_hashes" lets the API tell the store's callers why they are refused.
    CREATE TABLE storejobs.departures (
      store_id       text COLLATE "C" PRIMARY KEY,
      store_no       int NOT NULL,
      move           uuid NOT NULL UNIQUE,
      state          text NOT NULL,
      since          timestamptz NOT NULL DEFAULT now(),
      destination    text NOT NULL,
      destination_id text NOT NULL,
      was_suspended  boolean,
      token_hashes   text[] NOT NULL DEFAULT '{}'
    );
    CREATE INDEX departures_paused ON storejobs.departures (store_no) WHERE state = 'paused';
    CREATE INDEX departures_by_token ON storejobs.departures USING gin (token_hashes);

    -- The moves that have brought a store here. Committing this row is what decides a move.
    CREATE TABLE storejobs.arrivals (
      move uuid PRIMARY KEY,
      at   timestamptz NOT NULL DEFAULT now()
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.arrivals, storejobs.departures CASCADE;
    ALTER TABLE storejobs.tenants DROP held_until;
    DROP TABLE storejobs.erasure_findings, storejobs.erasures CASCADE;
    ALTER TABLE storejobs.schedules DROP owner, DROP label;
    ALTER TABLE storejobs.job_types DROP min_interval_ms;
    DROP TABLE storejobs.job_files, storejobs.file_contents, storejobs.file_chunks CASCADE;
    ALTER TABLE storejobs.job_types DROP files CASCADE;
  `);
}
