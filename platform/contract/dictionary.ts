/** A job's data: a dictionary of strings. */
export type Dictionary = Record<string, string>;

/** Constrains job data to a type or interface whose values are all strings. */
export type StringValues<Data> = { [Key in keyof Data]: string | undefined };
