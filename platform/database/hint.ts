/** A lane (the jobs of one store, type and priority) has ready jobs, starting with `firstId`. */
export type ReadyHint = [kind: 'ready', tenant: number, type: number, priority: number, firstId: number];

/** News that saves a node from waiting for its next poll. Nothing depends on a hint arriving. */
export type Hint =
  | ReadyHint
  | [kind: 'due', inMs: number]
  | [kind: 'sweep']
  | [kind: 'cancel']
  | [kind: 'schedules']
  | [kind: 'follow-up', inMs: number]
  | [kind: 'alerts']
  | [kind: 'erasures']
  | [kind: 'held' | 'resumed', tenant: number, integration: number]
  | [kind: 'ended', id: number]
  | [kind: 'answered', id: number];
