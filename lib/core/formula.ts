/**
 * What a spreadsheet would run, if it found it in a cell of a CSV file.
 * @module
 */

/** A number such as -3.5e-4, a phone number and a lone dash are no formulas. */
export const FORMULA =
  /^(?![+-][-\d\s().,/%$€£]*(\de[+-]?\d+)?$|[+-][\d.]+E[+-]?\d+$)[\s\0]*[=+\-@＝＋－＠]|^[\t\r]/;
