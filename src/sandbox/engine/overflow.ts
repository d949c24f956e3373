/** Whether the host's call stack ran out. Firefox throws an `InternalError` where the others throw a `RangeError`. */
export const isOverflow = (error: unknown): boolean =>
  error instanceof RangeError ? /stack/i.test(error.message) : error instanceof Error && error.name === "InternalError";
