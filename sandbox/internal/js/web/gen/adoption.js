// Code generated from src/adoption.ts by go generate. DO NOT EDIT.
(function (require) {
function adopt(object) {
  return object;
}
adopt.prototype = Object.prototype;
const Adoptable = adopt;
class Adoption {
  constructor(standIn, state) {
    this.standIn = standIn;
    this.state = state;
  }
  standIn;
  state;
}
function adoptClass(standIn, target, type) {
  Object.defineProperties(target, Object.getOwnPropertyDescriptors(type));
  Object.defineProperty(type.prototype, "constructor", { value: standIn });
  Object.defineProperty(target, Symbol.hasInstance, { value: hasInstance });
}
function hasInstance(value) {
  return Object.prototype.isPrototypeOf.call(this.prototype, value);
}
const { get, construct } = Reflect;
return ({
  Adoptable,
  Adoption,
  adoptClass,
  construct,
  get
});
})
