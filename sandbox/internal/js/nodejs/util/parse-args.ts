// https://nodejs.org/api/util.html#utilparseargsconfig
import { coded } from "../core/errors";

interface Option {
  type: "string" | "boolean";
  short?: string;
  multiple?: boolean;
  default?: unknown;
}

interface Config {
  args?: string[];
  options?: Record<string, Option>;
  strict?: boolean;
  allowPositionals?: boolean;
  allowNegative?: boolean;
  tokens?: boolean;
}

type Token =
  | { kind: "option"; name: string; rawName: string; index: number; value?: string; inlineValue?: boolean }
  | { kind: "positional"; index: number; value: string }
  | { kind: "option-terminator"; index: number };

function tokenize(args: string[], options: Record<string, Option>): Token[] {
  const tokens: Token[] = [];
  let next = 0;
  let isTerminated = false;
  const addOption = (index: number, name: string, rawName: string, inline?: string) => {
    const value = inline ?? (options[name]?.type === "string" ? args[next++] : undefined);
    const inlineValue = value === undefined ? undefined : inline !== undefined;
    tokens.push({ kind: "option", name, rawName, index, value, inlineValue });
  };
  while (next < args.length) {
    const index = next++;
    const word = args[index];
    if (isTerminated || word === "-" || !word.startsWith("-")) {
      tokens.push({ kind: "positional", index, value: word });
    } else if (word === "--") {
      isTerminated = true;
      tokens.push({ kind: "option-terminator", index });
    } else if (word.startsWith("--")) {
      const [, name, inline] = /^--(.[^=]*)(?:=(.*))?$/s.exec(word) as RegExpExecArray;
      addOption(index, name, `--${name}`, inline);
    } else {
      for (let i = 1; i < word.length; i++) {
        const name = Object.keys(options).find((long) => options[long].short === word[i]) ?? word[i];
        const takesRest = options[name]?.type === "string";
        addOption(index, name, `-${word[i]}`, (takesRest && word.slice(i + 1)) || undefined);
        if (takesRest) break;
      }
    }
  }
  return tokens;
}

const refusal = (code: string, message: string) => coded(new TypeError(message), `ERR_PARSE_ARGS_${code}`);

function check(token: Token & { kind: "option" }, option?: Option): void {
  const { rawName, value, inlineValue } = token;
  if (!option) throw refusal("UNKNOWN_OPTION", `Unknown option '${rawName}'`);
  if (option.type === "boolean" && value !== undefined)
    throw refusal("INVALID_OPTION_VALUE", `'${rawName}' takes no value`);
  if (option.type === "string" && (value === undefined || (!inlineValue && /^-./.test(value)))) {
    throw refusal("INVALID_OPTION_VALUE", `'${rawName}' needs a value`);
  }
}

export function parseArgs(config: Config = {}): object {
  const { args = [], strict = true, allowPositionals = !strict, allowNegative } = config;
  const options: Record<string, Option> = Object.assign(Object.create(null), config.options);
  const tokens = tokenize(args, options);
  const values: Record<string, unknown> = Object.create(null);
  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals) throw refusal("UNEXPECTED_POSITIONAL", `Unexpected argument '${token.value}'`);
      positionals.push(token.value);
    } else if (token.kind === "option") {
      const isNegated = allowNegative && token.name.startsWith("no-") && token.value === undefined;
      const name = isNegated ? token.name.slice(3) : token.name;
      if (strict) check(token, options[name]);
      const value = token.value ?? !isNegated;
      values[name] = options[name]?.multiple ? [values[name] ?? [], value].flat() : value;
    }
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined) values[name] ??= option.default;
  }
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}
