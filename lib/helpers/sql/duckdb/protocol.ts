/**
 * What the launcher and the SQL process say to each other, as lines of JSON.
 * @module
 */

import type { TableFormat } from "../../../files/formats.ts";
import type { TableText } from "../tables/file.ts";
import type { Guess, Overrule } from "../tables/table.ts";

/** A file, or one sheet of a workbook. */
export interface TablePart extends TableText {
  /** The file's name under `/input/`. */
  name: string;
  sheet?: string;
  format: TableFormat;
  overrule?: Overrule;
  /** What the launcher knows to be missing from its cells. */
  guesses?: Guess[];
}

export interface Table {
  /** As the query writes it. */
  name: string;
  parts: TablePart[];
  /** It has the column `filename`. */
  isGlob: boolean;
  /** What follows a `#` in its name: one of several tables, from 1, or the raw cells. */
  pick?: number | "cells";
}

export interface RunOrder {
  /** With none, it asks for a description of the one table. */
  query?: string;
  tables: Table[];
  /** The process writes nowhere else. */
  folder: string;
  maxMemoryMb: number;
}

/** With no `tables`, it asks for the names of those that the query reads. */
export type Order = RunOrder | { query: string };

export interface Facts {
  /** The guesses that the result rests on. */
  notes: string[];
  count: number;
  /** The first rows, as JSON. */
  start: string[];
}
