// Code generated from src/pairs.ts by go generate. DO NOT EDIT.
(function (require) {
function entriesOf(init) {
  if (!(Symbol.iterator in init)) return Object.entries(init);
  return Array.from(init, (pair) => {
    const items = typeof pair === "object" && pair !== null ? [...pair] : [];
    if (items.length !== 2) throw new TypeError("Each entry must be a pair of a name and a value");
    return [`${items[0]}`, items[1]];
  });
}
function removeWhere(list, matches) {
  let kept = 0;
  for (const entry of list) {
    if (!matches(entry)) list[kept++] = entry;
  }
  list.length = kept;
}
function setEntry(list, entry) {
  const first = list.findIndex(([name]) => name === entry[0]);
  if (first < 0) {
    list.push(entry);
    return;
  }
  list[first] = entry;
  removeWhere(list, (other) => other !== entry && other[0] === entry[0]);
}
function valuesOf(list, name) {
  return list.filter((entry) => entry[0] === name).map((entry) => entry[1]);
}
function* iterate(list, pick) {
  for (let i = 0; i < list().length; i++) yield pick(list()[i]);
}
const pickEntry = ([name, value]) => [name, value];
const pickName = (entry) => entry[0];
const pickValue = (entry) => entry[1];
function visit(owner, each, self) {
  if (typeof each !== "function") throw new TypeError("forEach takes a function");
  for (const [name, value] of owner) each.call(self, value, name, owner);
}
return ({
  entriesOf,
  iterate,
  pickEntry,
  pickName,
  pickValue,
  removeWhere,
  setEntry,
  valuesOf,
  visit
});
})
