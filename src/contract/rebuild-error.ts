/** A state's memory does not fit, and running its history again did not give the same. Its code and files are not lost. */
export class RebuildError extends Error {
  override readonly name = "RebuildError";
  /** The number of the cell at fault, from 1. */
  readonly cell: number | undefined;
  /** The source of each cell, in order. */
  readonly cells: string[];
  /** The state's files, as they stood. */
  readonly files: Record<string, Uint8Array>;

  constructor(message: string, cell: number | undefined, cells: string[], files: Record<string, Uint8Array>) {
    super(message);
    this.cell = cell;
    this.cells = cells;
    this.files = files;
  }
}
