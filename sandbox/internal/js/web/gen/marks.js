// Code generated from src/marks.ts by go generate. DO NOT EDIT.
(function (require) {
var import_adoption = require("adoption");
class Data extends import_adoption.Adoptable {
  #data = true;
  static has(object) {
    return #data in object;
  }
}
class Explained extends import_adoption.Adoptable {
  #origin;
  constructor(error, origin) {
    super(error);
    this.#origin = origin;
  }
  static originOf(error) {
    return #origin in error ? error.#origin : void 0;
  }
}
const isData = Data.has;
const originOf = Explained.originOf;
function setOrigin(error, origin) {
  new Explained(error, origin);
}
function parseData(text) {
  const root = JSON.parse(text);
  if (!['"status"', '"headers"', '"body"', '"mediaType"', "\\u00"].some((word) => text.includes(word))) return root;
  const pending = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null) continue;
    if ("status" in value || "headers" in value || "body" in value || "mediaType" in value) new Data(value);
    for (const child of Object.values(value)) {
      if (typeof child === "object") pending.push(child);
    }
  }
  return root;
}
return ({
  isData,
  originOf,
  parseData,
  setOrigin
});
})
