// Code generated from src/regexp-sets.ts by go generate. DO NOT EDIT.
(function (require) {
const TOKEN = /\\[pPqu]\{[^}]*\}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\c[a-zA-Z]|\\.|\[\^|--|&&|./gsu;
function lowerSets(pattern) {
  const tokens = [...pattern.match(TOKEN) ?? []].reverse();
  let lowered = "";
  for (let token = tokens.pop(); token !== void 0; token = tokens.pop()) {
    lowered += token.startsWith("[") ? lowerClass(tokens, token === "[^") : token;
  }
  return lowered;
}
function lowerClass(tokens, negated) {
  const members = [];
  let conditions = "";
  while (tokens.at(-1) !== "]") {
    const operator = tokens.at(-1);
    if (operator === "--" || operator === "&&") {
      tokens.pop();
      conditions += `(?${operator === "--" ? "!" : "="}${lowerOperand(tokens)})`;
    } else {
      members.push(lowerOperand(tokens));
    }
  }
  tokens.pop();
  members.sort((a, b) => Number(a.startsWith("[")) - Number(b.startsWith("[")));
  const set = `(?:${conditions}(?:${members.join("|") || "[]"}))`;
  return negated ? `(?:(?!${set})[^])` : set;
}
function lowerOperand(tokens) {
  const token = tokens.pop();
  if (token === void 0) throw new SyntaxError("Invalid regular expression: Unterminated character class");
  if (token.startsWith("[")) return lowerClass(tokens, token === "[^");
  if (token.startsWith("\\q{")) {
    const strings = token.slice(3, -1).split("|");
    return `(?:${strings.sort((a, b) => b.length - a.length).join("|").replace(/[.*+?^$]/g, "\\$&")})`;
  }
  const first = token === "^" ? "\\^" : token;
  return tokens.at(-1) === "-" ? `[${first}${tokens.pop()}${tokens.pop()}]` : `[${first}]`;
}
return ({
  lowerSets
});
})
