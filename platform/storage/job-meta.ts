/** What a job carries besides its data. A plain job has none of it. */
export interface JobMeta {
  /** The id of the schedule that made it. */
  schedule?: string;
  /** How many of its attempts came before the latest manual retry. */
  spent?: number;
  /** How many process deaths count against it. */
  crashes?: number;
}
