// Code generated from src/origin.ts by go generate. DO NOT EDIT.
(function (require) {
var import_adoption = require("adoption");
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
const originOf = Explained.originOf;
function setOrigin(error, origin) {
  new Explained(error, origin);
}
return ({
  originOf,
  setOrigin
});
})
