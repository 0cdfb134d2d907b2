import type { Knex } from 'knex';

/** 0.1.0 looks for a job's data in the job's own row. */
export const oldestRelease = '0.2.0';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- Large data is written here once, and the row of its job or event has only its length. "id" is the job's id,
    -- or the event's with a minus; an event's row names the jobs that share it. "day" counts from 1970.
    CREATE TABLE storejobs.job_data (
      id     bigint NOT NULL,
      tenant int NOT NULL,
      day    int NOT NULL,
      jobs   bigint[],
      data   text NOT NULL,
      PRIMARY KEY (tenant, id, day)
    ) PARTITION BY LIST (day);
    ALTER TABLE storejobs.job_data ALTER data SET STORAGE MAIN;
    DO $$
    BEGIN
      ALTER TABLE storejobs.job_data ALTER data SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported THEN
      -- The server was built without lz4, and uses its slower default.
    END $$;
    -- Day 0 takes the data that outlives its day's partition, or whose day has none.
    CREATE TABLE storejobs.job_data_kept PARTITION OF storejobs.job_data FOR VALUES IN (0);

    -- The days that have a partition. Once a day is over, no job that was made on it has an id above last_job.
    CREATE TABLE storejobs.data_days (
      day      int PRIMARY KEY,
      last_job bigint
    );

    -- A claimed job whose data is sent after the list of jobs.
    CREATE TYPE storejobs.large_job AS (
      tenant int, id bigint, data_id bigint, created_at timestamptz, size int, is_apart boolean, has_parent boolean
    );
  `);
}

/** Data that has been stored apart is lost. */
export async function down(knex: Knex): Promise<void> {
  await knex.raw(
    'DROP TABLE storejobs.data_days, storejobs.job_data CASCADE; DROP TYPE storejobs.large_job CASCADE',
  );
}
