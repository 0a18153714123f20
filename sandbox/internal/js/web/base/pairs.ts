// Lists of names and values, as URLSearchParams, Headers and FormData hold them.
export type Entry<V> = [name: string, value: V];

/** Reads a sequence of pairs, or a record. */
export function entriesOf(init: object): Entry<unknown>[] {
  if (!(Symbol.iterator in init)) return Object.entries(init);
  return Array.from(init as Iterable<Iterable<unknown>>, (pair) => {
    const items = typeof pair === "object" && pair !== null ? [...pair] : [];
    if (items.length !== 2) throw new TypeError("Each entry must be a pair of a name and a value");
    return [`${items[0]}`, items[1]];
  });
}

/** Removes entries in place. */
export function removeWhere<V>(list: Entry<V>[], matches: (entry: Entry<V>) => boolean): void {
  let kept = 0;
  for (const entry of list) {
    if (!matches(entry)) list[kept++] = entry;
  }
  list.length = kept;
}

/** Replaces the first entry of a name, and removes the others. */
export function setEntry<V>(list: Entry<V>[], entry: Entry<V>): void {
  const first = list.findIndex(([name]) => name === entry[0]);
  if (first < 0) {
    list.push(entry);
    return;
  }
  list[first] = entry;
  removeWhere(list, (other) => other !== entry && other[0] === entry[0]);
}

export function valuesOf<V>(list: Entry<V>[], name: string): V[] {
  return list.filter((entry) => entry[0] === name).map((entry) => entry[1]);
}

/** Iterates over a list that may change meanwhile. */
export function* iterate<V, T>(list: () => Entry<V>[], pick: (entry: Entry<V>) => T): Generator<T, undefined> {
  for (let i = 0; i < list().length; i++) yield pick(list()[i]);
}

export const pickEntry = <V>([name, value]: Entry<V>): Entry<V> => [name, value];
export const pickName = <V>(entry: Entry<V>): string => entry[0];
export const pickValue = <V>(entry: Entry<V>): V => entry[1];

export type Visitor<V, Owner> = (value: V, name: string, owner: Owner) => void;

export function visit<V, Owner extends Iterable<Entry<V>>>(owner: Owner, each: Visitor<V, Owner>, self: unknown): void {
  if (typeof each !== "function") throw new TypeError("forEach takes a function");
  for (const [name, value] of owner) each.call(self, value, name, owner);
}
