/**
 * A column's type, with the SQL that checks and converts its text. DuckDB's own reader guesses at
 * dates, and rounds a number that does not fit the type that it sampled.
 * @module
 */

export interface Kind {
  type: string;
  /** What a value must match, in the syntax that JavaScript and DuckDB share. Text has none. */
  pattern?: string;
  /** SQL that converts a value that matches, or gives NULL. */
  convert?(text: string): string;
  /** A currency or percent sign that the conversion drops. */
  unit?: string;
  /** Cells such as TBD or #DIV/0!, which are read as NULL. */
  unfit?: string[];
  /** Cells such as 12* or 40 (p), which are read without that mark. */
  flagged?: string[];
  /** Why a column that looks like numbers or dates stays text. */
  doubt?: string;
  /** Its values can be read in two ways, and one more of them might settle which. */
  isAmbiguous?: boolean;
}

export const TEXT: Kind = { type: "VARCHAR" };

export function matcher(pattern: string): (value: string) => boolean {
  const whole = new RegExp(`^(${pattern})$`);
  return (value) => whole.test(value);
}

export function cast(type: string, pattern: string): Kind {
  return { type, pattern, convert: (text) => `TRY_CAST(${text} AS ${type})` };
}
