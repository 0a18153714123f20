import { equal, fails, suite } from "../../testdata/harness.js";

export default suite({
  "parts of a URL"() {
    const u = new URL("HTTPS://us er:p@Bücher.example:8443/a/../b c?q=é#f g");
    equal(u.href, "https://us%20er:p@xn--bcher-kva.example:8443/b%20c?q=%C3%A9#f%20g");
    equal([u.origin, u.port, u.pathname, u.hash], ["https://xn--bcher-kva.example:8443", "8443", "/b%20c", "#f%20g"]);
    equal([new URL("blob:http://a.test/x").origin, new URL("mailto:a@b").origin], ["http://a.test", "null"]);
    equal([new URL("http://0x7f.1/").host, new URL("http://[0::1]:80/").host], ["127.0.0.1", "[::1]"]);
    equal({ u: new URL("../x", new URL("http://h.test/a/b/c")) }, { u: "http://h.test/a/x" });
  },
  async "an invalid URL"() {
    await fails(
      "TypeError",
      () => new URL("/x"),
      () => new URL("http://a b/"),
      () => new URL("http://a.test", ""),
    );
    equal([URL.canParse("x", "http://h.test"), URL.canParse("x")], [true, false]);
  },
  setters() {
    const u = new URL("http://h.test:81/a?x=1#y");
    Object.assign(u, { protocol: "https", hostname: "g.test", port: "443", pathname: "b?c", search: "z=2", hash: "" });
    equal([u.href, u.searchParams.get("z")], ["https://g.test/b%3Fc?z=2", "2"]);
    Object.assign(u, { host: "k.test:9", port: "nope", username: "é" });
    equal(u.href, "https://%C3%A9@k.test:9/b%3Fc?z=2");
  },
  "searchParams and its URL stay in step"() {
    const u = new URL("http://h.test/?a=%7e#f");
    const { searchParams } = u;
    equal(u.search, "?a=%7e");
    searchParams.append("b", "1 2");
    u.pathname = "/p";
    equal(`${u}`, "http://h.test/p?a=%7E&b=1+2#f");
    u.href = "http://h.test/?c=3";
    equal([...searchParams], [["c", "3"]]);
    searchParams.delete("c");
    equal(u.href, "http://h.test/");
  },
  "parsing and writing a query"() {
    const params = new URLSearchParams("?a=%zz%41&&=b&c&d=%ff+%2B&e==%4");
    equal([...params].join("|"), "a,%zzA|,b|c,|d,\ufffd +|e,=%4");
    equal(`${new URLSearchParams({ "a b": "*~!'é\ud800", n: 1 })}`, "a+b=*%7E%21%27%C3%A9%EF%BF%BD&n=1");
  },
  async "changing a query"() {
    const params = new URLSearchParams("b=1&a=2&b=3&a=1");
    params.sort();
    equal(`${params}`, "a=2&a=1&b=1&b=3");
    params.set("b", 9);
    params.delete("a", "2");
    equal([`${params}`, params.size, params.has("a", "2"), params.getAll("b")], ["a=1&b=9", 2, false, ["9"]]);
    await fails("TypeError", () => new URLSearchParams([["a"]]));
  },
});
