import pg from 'pg';

export const CONNECT_TIMEOUT_MS = 10_000;
/** Extra time after a timeout: a blocked process fires its timers before it reads the answers that have arrived. */
const LAST_CHANCE_MS = 100;
/** Starts TCP keep-alive probes after 10 s. The system's default is usually two hours. */
export const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelayMillis: 10_000 } as const;

/** A host may have changed pg's process-wide parsers, so the types that we rely on are pinned. */
function getTypeParser(oid: number): unknown {
  if (oid === pg.types.builtins.INT8) return String;
  if (oid === pg.types.builtins.TIMESTAMPTZ) return (text: string) => new Date(text);
  if (oid === pg.types.builtins.JSON || oid === pg.types.builtins.JSONB) return JSON.parse;
  return pg.types.getTypeParser(oid);
}

/** The settings of every connection that the platform opens. */
export function clientConfig(settings: pg.ClientConfig): pg.ClientConfig {
  return {
    application_name: 'storejobs',
    ...settings,
    ...KEEP_ALIVE,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    types: { getTypeParser } as pg.CustomTypesConfig,
  };
}

/** Closes a connection without waiting for a server that may never answer. */
export function sever(client: pg.Client): void {
  client.connection.stream.destroy();
}

/** Waits for a statement, and cuts the connection if no answer comes in time. */
export function answerWithin(client: pg.Client, timeoutMs: number, answer: Promise<pg.QueryResult>) {
  const giveUp = () => {
    const error = Object.assign(new Error(`no answer in ${timeoutMs} ms`), { code: 'ETIMEDOUT' });
    client.connection.stream.destroy(error);
  };
  let timer = setTimeout(() => (timer = setTimeout(giveUp, LAST_CHANCE_MS)), timeoutMs);
  return answer.finally(() => clearTimeout(timer));
}
