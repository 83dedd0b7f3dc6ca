/**
 * What the launcher and the SQL process say to each other, as lines of JSON.
 * @module
 */

import type { Span } from "../../../files/spans.ts";
import type { TableFormat } from "../../../files/formats.ts";

/** A file, or one sheet of a workbook. */
export interface Part extends Span {
  /** Its name under `/input/`. */
  name: string;
  format: TableFormat;
}

export interface Table {
  /** As the query writes it. */
  name: string;
  parts: Part[];
  /** It has the column `filename`. */
  isGlob: boolean;
}

export interface RunOrder {
  query: string;
  tables: Table[];
  /** The process writes nowhere else. */
  folder: string;
  maxMemoryMb: number;
}

/** With no `tables`, it asks for the names of those that the query reads. */
export type Order = RunOrder | { query: string };
