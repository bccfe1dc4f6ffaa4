export type ErrorCode = "invalid" | "unauthorized" | "forbidden" | "not_found" | "conflict" | "unavailable" | "timeout";

/** A failure that a person can act on. Its message says what happened and what to do next. */
export class PostbagError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "PostbagError";
    this.code = code;
  }
}

/** The innermost message of an error: network libraries wrap "connection refused" in several vaguer ones. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof PostbagError || error.cause === undefined) return error.message;
  return rootCause(error.cause) || error.message;
}
