import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- A form that has been sent to the admin. "answer" is null until it has been dealt with, and is encrypted with a
    -- key that only the sender's browser has. "followed" is set once a form on the answering page has been sent.
    CREATE TABLE storejobs.sent_forms (
      id         text COLLATE "C" PRIMARY KEY,
      tenant     int NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(),
      followed   boolean NOT NULL DEFAULT false,
      answer     bytea
    );

    -- The jobs that a question in the admin has counted, so that its answer applies to no others. "subject" says what
    -- was asked.
    CREATE TABLE storejobs.counted_jobs (
      question   uuid NOT NULL,
      part       int NOT NULL,
      tenant     int NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(),
      subject    text NOT NULL,
      ids        bigint[] NOT NULL,
      PRIMARY KEY (question, part)
    );
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw('DROP TABLE storejobs.counted_jobs, storejobs.sent_forms');
}
