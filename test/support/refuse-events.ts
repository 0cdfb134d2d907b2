/**
 * Makes the database answer every statement that stores events with an error, of each of these SQLSTATEs in turn:
 * a standby that is starting, a proxy in failover, a timeout, a missing grant and a serialization failure.
 */
export async function refuseEvents(sql) {
  // A sequence keeps its count though the statement is rolled back.
  await sql('CREATE SEQUENCE public.refusals');
  await sql(`
    CREATE FUNCTION public.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      RAISE 'Not now' USING ERRCODE =
        (ARRAY['55000', 'XX000', '57014', '42501', '40001'])[1 + nextval('public.refusals') % 5];
    END $$`);
  await sql('CREATE TRIGGER refuse BEFORE INSERT ON storejobs.events EXECUTE FUNCTION public.refuse()');
  return {
    refusals: async () => (await sql('SELECT last_value::int AS count FROM public.refusals'))[0].count,
    end: () => sql('DROP TRIGGER IF EXISTS refuse ON storejobs.events'),
  };
}
