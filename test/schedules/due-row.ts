/** A due schedule of job type 1 as the scheduler reads it, with no override. */
export function dueRow({
  zone,
  dueAt,
  planned = true,
  rules,
  offsetMs,
  lastRunAt = null,
  lastWallTime = null,
  zoneChange = null,
}) {
  const identity = ['', '', 1, 'id', 'acme'];
  return [
    ...identity,
    zone,
    null,
    null,
    dueAt,
    planned,
    rules,
    offsetMs,
    lastRunAt,
    null,
    lastWallTime,
    zoneChange,
  ];
}
