// Makes small random programs from seeds. Run on Node, it prints each with what it logs there:
//
//   node programs.js FIRST_SEED COUNT
import { readFileSync } from "node:fs";

const RUNNER = readFileSync(new URL("./runner.js", import.meta.url), "utf8");

/** Gives the text of an async function that takes what runner.js has for it. */
function program(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  let names = 0;
  function below(bound) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % bound;
  }
  const one = (...items) => items[below(items.length)];
  /** Calls one of the makers, leaving out those that the place does not allow. */
  const any = (...makers) => one(...makers.filter(Boolean))();
  const some = (most, make, separator = ", ") => Array.from({ length: below(most + 1) }, make).join(separator);
  const fresh = (prefix) => `${prefix}${names++}_`;
  const key = () => one("p", "q", "f", "o", "none");

  // A place says what may be written in it: how much deeper, await, yield, super, and where to jump.
  const inside = (place, more) => ({ ...place, depth: place.depth - 1, ...more });
  const inFunction = (place, more) => ({ depth: place.depth - 1, labels: [], target: true, ...more });
  const parameters = (place) => {
    const plain = inside(place, { awaits: false, yields: false });
    return one("", "x", "x, ...y", `x = ${expression(plain)}`, `${pattern(plain, ["x", "y"])} = ${one("o", "[1, 2]")}`);
  };

  function pattern(place, [first, second]) {
    const fallback = () => one("", ` = ${expression(inside(place))}`);
    return any(
      () => `[${first}${fallback()}, ${second}${fallback()}]`,
      () => `[, ${first}${fallback()}, ...${second}]`,
      () => `{ ${key()}: ${first}${fallback()}, ...${second} }`,
      () => `{ [${atom(place)}]: ${first}, o: { ${key()}: ${second}${fallback()} } = o }`,
    );
  }

  function atom(place) {
    return one(
      "a",
      "b",
      "x",
      "o",
      "o",
      "spy",
      "null",
      "undefined",
      "0",
      "1",
      '"p"',
      "[1, 2]",
      `log(${below(100)})`,
      place.target ? "typeof new.target" : "2",
    );
  }

  function expression(place) {
    if (place.depth <= 0) return atom(place);
    const e = () => expression(inside(place));
    const iterable = () => iterableIn(inside(place));
    const args = () => some(2, () => one(e, e, () => `...${iterable()}`)());
    const link = () =>
      any(
        () => `${one(".", "?.", "?.")}${key()}`,
        () => `?.[${e()}]`,
        () => `?.(${args()})`,
        () => `.f(${args()})`,
      );
    const chain = () => `${one("o", "o", "spy", "a", "x")}${link()}${some(2, link, "")}`;
    const target = () => one("a", "b", "o.p", "spy.q", `o[${e()}]`);
    return any(
      () => atom(place),
      chain,
      () => `(${chain()})${one("()", "?.()", ".p")}`,
      () => `(delete ${one("spy?.none", "a?.none", "x?.o?.none")})`,
      () => `log(${e()})`,
      () => `[${args()}]`,
      () => `({ p: ${e()}, ...${e()}, [${atom(place)}]: ${e()} })`,
      () => `(${e()} ${one("??", "||", "&&", "===", ",")} ${e()})`,
      () => `(${e()} ? ${e()} : ${e()})`,
      () => `(${target()} ${one("=", "??=", "||=", "&&=")} ${e()})`,
      () => `(${pattern(place, ["a", one("b", "o.q")])} = ${one(e, iterable)()})`,
      () => `tag\`a\${${e()}}b\``,
      () => `((${parameters(place)}) => ${expression(inside(place, { awaits: false, yields: false }))})(${args()})`,
      () => `${one("", "new ")}(function (${parameters(inFunction(place))}) ${block(inFunction(place))})(${args()})`,
      () => `({ get p() ${block(inFunction(place))} }).p`,
      () => `new (${classIn(place)})(${args()})${one("", ".m()", ".g")}`,
      () => `drive(${generator(place, false)}, ${steps()})`,
      place.parent && (() => one("super.f?.(...[1])", "super.p", "this.#own", "(#own in this)")),
      place.awaits &&
        (() =>
          `(await ${one(
            e,
            () => `later(${e()})`,
            () => "failure()",
          )()})`),
      place.awaits &&
        (() => `(await (async () => ${block(inFunction(place, { awaits: true, target: place.target }))})())`),
      place.awaits && (() => `(await driveAsync(${generator(place, true)}, ${steps()}))`),
      place.yields && (() => `(yield ${e()})`),
      place.yields && (() => `(yield* ${place.awaits ? generator(inside(place), true) : iterableIn(inside(place))})`),
    );
  }

  const steps = () =>
    JSON.stringify(Array.from({ length: 1 + below(4) }, () => one("next", "next", "next", "return", "throw")));

  function generator(place, awaits) {
    return `(${awaits ? "async " : ""}function* () ${block(inFunction(place, { yields: true, awaits }))})()`;
  }

  function iterableIn(place, awaits = false) {
    if (place.depth <= 0) return one("[1, 2]", "watched()");
    return any(
      () => `[${expression(inside(place))}, 3]`,
      () => "watched()",
      () => generator(place, awaits),
    );
  }

  function classIn(place) {
    const member = inFunction(place, { parent: true });
    const field = { ...member, parent: false, target: false, depth: Math.min(member.depth, 1) };
    return `class extends Base { #own = 1; q = ${expression(field)};
      constructor(...all) { super(...all); ${statement(member)} } m() ${block(member)} get g() { return ${expression(member)}; } }`;
  }

  const block = (place) => `{ ${statement(place)} ${some(2, () => statement(place), " ")} }`;

  function statement(place) {
    const e = () => expression(inside(place));
    const jumps = [
      () => `return ${e()};`,
      () => `throw ${one("1", "new RangeError()")};`,
      ...place.labels.map(
        ({ name, loops }) =>
          () =>
            `${loops ? one("break", "continue") : "break"} ${name};`,
      ),
    ];
    const simple = [
      () => `log(${e()});`,
      () => `if (${atom(place)}) ${any(...jumps)}`,
      place.yields && (() => `log(yield ${below(9)});`),
    ];
    if (place.depth <= 0) return any(...simple);
    const body = () => block(inside(place));
    const labelled = (head, loops) => {
      const name = fresh("label");
      return `${name}: ${head} ${block(inside(place, { labels: [...place.labels, { name, loops }] }))}`;
    };
    const declared = () => [fresh("v"), fresh("v")];
    return any(
      ...simple,
      () => `log(${expression(place)});`,
      () => `try { log(${expression(place)}); } catch (error) { log(error); }`,
      () => `try ${body()} catch (error) { log(error); ${statement(inside(place))} }`,
      () => `try ${body()} finally ${body()}`,
      () => `try ${body()} catch { log("caught"); } finally ${body()}`,
      () => labelled("", false),
      () => labelled(`for (const x of ${iterableIn(inside(place))})`, true),
      () => labelled("for (const x in { p: 1, q: 2 })", true),
      () => labelled("for (let x = 0, kept = () => x; x < 2; log(kept()), x++)", true),
      () => `switch (${e()}) { case 1: ${body()} default: ${body()} break; case "p": ${body()} }`,
      () =>
        ((pair) => `{ const ${pattern(place, pair)} = ${one(e, () => iterableIn(inside(place)))()}; log([${pair}]); }`)(
          declared(),
        ),
      place.awaits && (() => labelled(`for await (const x of ${iterableIn(inside(place), true)})`, true)),
    );
  }

  const top = { depth: 2 + below(3), awaits: true, labels: [] };
  const guarded = () => `try ${block(top)} catch (error) { log(error); }`;
  return `async ({ log, o, spy, tag, later, failure, watched, drive, driveAsync, Base }) => {
    let a, b = o, x = null; ${guarded()} ${guarded()} return [a, b]; }`;
}

const [first, count] = process.argv.slice(2).map(Number);
const cases = [];
for (let seed = first; seed < first + count; seed++) {
  const source = program(seed);
  const module = `${RUNNER}\nexport default () => run(${source});`;
  const { default: handler } = await import(`data:text/javascript,${encodeURIComponent(module)}`);
  cases.push({ seed, source, want: await handler() });
}
console.log(JSON.stringify(cases));
