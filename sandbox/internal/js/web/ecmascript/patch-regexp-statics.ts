// RegExp.$1 and its kin: https://github.com/tc39/proposal-regexp-legacy-features
const builtinExec = RegExp.prototype.exec;
let last: { groups: (string | undefined)[]; input: string; index: number } = { groups: [""], input: "", index: 0 };

// Every other way to match goes through exec, once goja sees that it has been replaced.
const { exec } = {
  exec(this: RegExp, input: string): RegExpExecArray | null {
    const match = builtinExec.call(this, input);
    if (match) last = { groups: match.slice(), input: match.input, index: match.index };
    return match;
  },
};
RegExp.prototype.exec = exec;

function define(names: string[], get: () => string): void {
  for (const name of names) Object.defineProperty(RegExp, name, { get, set() {}, configurable: true });
}

const group = (index: number): string => last.groups[index] ?? "";

for (let index = 1; index <= 9; index++) define([`$${index}`], () => group(index));
define(["input", "$_"], () => last.input);
define(["lastMatch", "$&"], () => group(0));
define(["lastParen", "$+"], () => (last.groups.length > 1 ? group(last.groups.length - 1) : ""));
define(["leftContext", "$`"], () => last.input.slice(0, last.index));
define(["rightContext", "$'"], () => last.input.slice(last.index + group(0).length));

export {};
