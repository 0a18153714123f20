// Code generated from src/regexp.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_regexp_sets = require("regexp-sets");
class ExtendedRegExp extends RegExp {
  #source;
  #lowered;
  #extraFlags;
  #matcher;
  constructor(pattern, given) {
    const source = pattern instanceof RegExp ? pattern.source : `${pattern ?? ""}`;
    const flags = `${given ?? (pattern instanceof RegExp ? pattern.flags : "")}`;
    const lowered = flags.includes("v") ? (0, import_regexp_sets.lowerSets)(source) : source;
    super(lowered, flags.replace("d", "").replace("v", "u"));
    this.#source = source;
    this.#lowered = lowered;
    this.#extraFlags = flags.replace(/[^dv]/g, "");
  }
  get source() {
    return this.unicodeSets ? this.#source : super.source;
  }
  get flags() {
    const inherited = this.unicodeSets ? super.flags.replace("u", "") : super.flags;
    return [...inherited + this.#extraFlags].sort().join("");
  }
  get hasIndices() {
    return this.#extraFlags.includes("d");
  }
  get unicodeSets() {
    return this.#extraFlags.includes("v");
  }
  exec(input) {
    const match = super.exec(input);
    if (!match || !this.hasIndices) return match;
    this.#matcher ??= (0, import_host.newMatcher)(this.#lowered, super.flags);
    const groups = (0, import_host.matchIndices)(this.#matcher, match.input, match.index);
    const named = match.groups && Object.fromEntries(groups.filter(([name]) => name in match.groups));
    const spans = groups.map(([, span]) => span);
    return Object.assign(match, { indices: Object.assign(spans, { groups: named }) });
  }
}
function newRegExp(pattern, flags) {
  return new ExtendedRegExp(pattern, flags);
}
return ({
  newRegExp
});
})
