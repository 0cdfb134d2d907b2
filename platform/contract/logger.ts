type LogMethod = (fields: object, message: string) => void;

/** The part of a pino logger that the platform uses. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}
