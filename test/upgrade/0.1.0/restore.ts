import { readFile } from 'node:fs/promises';
import { queryOnce } from '../../support/postgres-tools.js';

const DAY_MS = 24 * 3_600_000;
/** A date in a time, in SQL or in JSON, or in the name of a day's partition. */
const DATE = /(?<=['"])(\d{4})-(\d\d)-(\d\d)(?=[ T]\d\d:)|(?<=history_succeeded_)(\d{4})(\d\d)(\d\d)/g;

function moveDates(text, days) {
  return text.replace(DATE, (date) => {
    const moved = new Date(Date.parse(date.replace(/^(\d{4})(\d\d)/, '$1-$2-')) + days * DAY_MS);
    const iso = moved.toISOString().slice(0, 10);
    return date.includes('-') ? iso : iso.replaceAll('-', '');
  });
}

/**
 * Restores the dump into an empty database, and gives what 0.1.0 reported of it. Every date in both is moved by the
 * same whole number of days, so that the dump is always between one and two days old: its node is dead, each daily
 * schedule has been missed, and nothing is old enough for retention.
 */
export async function restoreDump(url) {
  const read = (name) => readFile(new URL(name, import.meta.url), 'utf8');
  const reported = await read('reported.json');
  const days = Math.floor((Date.now() - Date.parse(JSON.parse(reported).madeAt)) / DAY_MS) - 1;
  await queryOnce(url, moveDates(await read('dump.sql'), days));
  // A login lasts only a day.
  await queryOnce(url, `UPDATE storejobs.user_sessions SET expires_at = now() + interval '1 hour'`);
  return JSON.parse(moveDates(reported, days));
}
