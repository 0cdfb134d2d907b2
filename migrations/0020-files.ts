import type { Knex } from 'knex';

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
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DROP TABLE storejobs.job_files, storejobs.file_contents, storejobs.file_chunks CASCADE;
    ALTER TABLE storejobs.job_types DROP files CASCADE;
  `);
}
