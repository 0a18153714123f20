import { equal, suite } from "../../testdata/harness.js";

const make = (source, flags) => new RegExp(source, flags);

export default suite({
  "a pattern that is compiled once still makes separate objects"() {
    const [a, b] = [make("a", "g"), make("a", "g")];
    a.test("aa");
    equal(
      [a === b, a.lastIndex, b.lastIndex, make("a", "i").flags, make("\ud800").test("\ud800")],
      [false, 1, 0, "i", true],
    );
    equal([make("").source, make("a/b\\/").source, make(/x/g).flags], ["(?:)", "a\\/b\\/", "g"]);
  },
  indices() {
    const match = /(?<word>b+)(x)?/du.exec("😀abb");
    equal(
      [match.indices, match.indices.groups.word],
      [
        [[3, 5], [3, 5], undefined],
        [3, 5],
      ],
    );
    equal(
      [..."a a".matchAll(/a/dg)].map((m) => m.indices[0]),
      [
        [0, 1],
        [2, 3],
      ],
    );
    equal([/a/dg.flags, /a/d.hasIndices, "aa".replace(/a/dg, "b")], ["dg", true, "bb"]);
  },
  sets() {
    equal("aZé1".match(/[\p{L}--[a-z]]/gv), ["Z", "é"]);
    equal("aZé".match(/[\p{L}&&\p{ASCII}]+/v)[0], "aZ");
    equal(
      ["abc".match(/[a\q{ab}]/v)[0], /^[^[a-c]x]$/v.test("😀"), /[a]/gv.flags, /[a]/v.source],
      ["ab", true, "gv", "[a]"],
    );
  },
});
