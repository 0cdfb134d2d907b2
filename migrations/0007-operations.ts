import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- One row. No pass of retention may start before "until".
    CREATE TABLE storejobs.retention_lease (
      one   boolean PRIMARY KEY CHECK (one),
      until timestamptz NOT NULL
    );
    INSERT INTO storejobs.retention_lease VALUES (true, now() + interval '1 hour');

    CREATE TABLE storejobs.alerts (
      no          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      tenant      int NOT NULL,
      routing_key text NOT NULL,
      data        json NOT NULL
    );
    INSERT INTO storejobs.exchanges VALUES ('storejobs', 'topic');

    -- If the host replicates all its tables logically, PostgreSQL refuses to change one that has no identity.
    DO $$
    DECLARE
      name regclass;
    BEGIN
      FOR name IN
        SELECT oid FROM pg_class c
        WHERE relnamespace = 'storejobs'::regnamespace AND relkind = 'r'
          AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
      LOOP
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', name);
      END LOOP;
    END $$;
  `);
}

export async function down(knex: Knex): Promise<void> {
  await knex.raw(`
    DELETE FROM storejobs.exchanges WHERE name = 'storejobs';
    DROP TABLE storejobs.alerts, storejobs.retention_lease;
  `);
}
