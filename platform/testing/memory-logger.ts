import type { Logger } from '../contract/logger.js';

/** A line that was logged, with its fields. */
export interface LoggedLine {
  readonly level: keyof Logger;
  readonly message: string;
  readonly [field: string]: unknown;
}

/** A logger that prints nothing and keeps its lines. */
export function memoryLogger(): Logger & { readonly lines: LoggedLine[] } {
  const lines: LoggedLine[] = [];
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    void lines.push({ level, message, ...fields });
  return { lines, debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
