/**
 * Where the user is in the tree, and what each key does to that.
 * @module
 */

import type { Item } from "../outline.ts";

export interface TreeRow {
  item: Item;
  level: number;
  isOpen: boolean;
}

export class Browser {
  /** The first line of the selected item's details that is in view. */
  scroll = 0;
  selected: Item;
  readonly #open: Set<Item>;
  /** Every item's parent, in the order of the whole tree. */
  readonly #parents = new Map<Item, Item | undefined>();

  constructor(private readonly roots: [Item, ...Item[]]) {
    this.selected = roots[0];
    this.#open = new Set(roots);
    const note = (item: Item, parent?: Item): void => {
      this.#parents.set(item, parent);
      for (const child of item.children) note(child, item);
    };
    for (const root of roots) note(root);
  }

  get rows(): TreeRow[] {
    const rowsOf = (item: Item, level: number): TreeRow[] => {
      const isOpen = this.#open.has(item);
      const below = isOpen ? item.children.flatMap((child) => rowsOf(child, level + 1)) : [];
      return [{ item, level, isOpen }, ...below];
    };
    return this.roots.flatMap((root) => rowsOf(root, 0));
  }

  /** The selected item, after its ancestors. */
  get trail(): Item[] {
    const trail = [];
    for (let item: Item | undefined = this.selected; item; item = this.#parents.get(item)) {
      trail.unshift(item);
    }
    return trail;
  }

  move(by: number): void {
    const { rows } = this;
    const index = rows.findIndex(({ item }) => item === this.selected) + by;
    this.#select(rows[Math.max(0, Math.min(rows.length - 1, index))]!.item);
  }

  /** Opens the item, or enters one that is open. */
  inwards(): void {
    if (this.#open.has(this.selected)) this.#select(this.selected.children[0]);
    else if (this.selected.children.length > 0) this.#open.add(this.selected);
  }

  /** Closes the item, or leaves one that is closed. */
  outwards(): void {
    if (!this.#open.delete(this.selected)) this.#select(this.#parents.get(this.selected));
  }

  nextFailure(): void {
    const items = [...this.#parents.keys()];
    const after = items.indexOf(this.selected) + 1;
    const onwards = [...items.slice(after), ...items.slice(0, after)];
    this.#select(onwards.find(({ state }) => state === "failed" || state === "retried"));
    for (const ancestor of this.trail.slice(0, -1)) this.#open.add(ancestor);
  }

  #select(item: Item | undefined): void {
    if (!item || item === this.selected) return;
    this.selected = item;
    this.scroll = 0;
  }
}
