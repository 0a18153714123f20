// https://nodejs.org/api/assert.html
import { inspect } from "../../web/logging/inspect";
import { invalidType, requireFunction } from "../core/errors";
import type { Listener, Loose } from "../core/shapes";
import { isDeepEqual, isDeepStrictEqual, looselyEqual } from "./equality";

type Message = string | Error | undefined;
type Details = { actual?: unknown; expected?: unknown; operator?: string };

const show = (value: unknown): string => inspect(value, { depth: 8 });

class AssertionError extends Error {
  name = "AssertionError";
  code = "ERR_ASSERTION";

  constructor({ message, actual, expected, operator }: Details & { message?: string }) {
    super(message ?? `${show(actual)} ${operator} ${show(expected)}`);
    Object.assign(this, { generatedMessage: message === undefined, actual, expected, operator });
  }
}

/** Throws the caller's own message, or else the one that describe makes. */
function raise(message: Message, details: Details, describe: () => string): never {
  if (message instanceof Error) throw message;
  const error = new AssertionError({ ...details, message: message ?? describe() });
  throw Object.assign(error, { generatedMessage: message === undefined });
}

function comparing(operator: string, wanted: string, holds: (actual: Loose, expected: Loose) => boolean) {
  return (actual: unknown, expected: unknown, message?: Message): void => {
    if (holds(actual, expected)) return;
    raise(message, { actual, expected, operator }, () => `Expected ${show(actual)} ${wanted} ${show(expected)}`);
  };
}

function ok(value: unknown, message?: Message): void {
  if (!value) raise(message, { actual: value, expected: true, operator: "==" }, () => `${show(value)} == true`);
}

/** Says whether a thrown value is what a class, a pattern, a function or an object describes. */
function fits(thrown: Loose, expected: Loose): boolean {
  if (expected instanceof RegExp) return expected.test(String(thrown));
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && thrown instanceof expected) return true;
    return expected !== Error && !(expected.prototype instanceof Error) && expected.call({}, thrown) === true;
  }
  if (typeof expected !== "object") throw invalidType("expected", "a function, a RegExp or an object", expected);
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  return keys.every((key) => {
    const [got, wanted] = [thrown?.[key], expected[key]];
    return typeof got === "string" && wanted instanceof RegExp ? wanted.test(got) : isDeepStrictEqual(got, wanted);
  });
}

/** What an action threw, or nothing. */
type Outcome = [thrown: unknown] | [];

function outcomeOf(action: Listener): Outcome {
  requireFunction("fn", action);
  try {
    action();
    return [];
  } catch (thrown) {
    return [thrown];
  }
}

function settlementOf(action: Loose): Promise<Outcome> {
  const promise = typeof action === "function" ? action() : action;
  if (typeof promise?.then !== "function")
    throw invalidType("promiseFn", "a promise, or a function that returns one", promise);
  return promise.then(
    () => [],
    (thrown: unknown) => [thrown],
  );
}

type Expectation = [expected?: unknown, message?: Message];

/** A string in place of the expected error is the message. */
const sorted = ([expected, message]: Expectation): Expectation =>
  typeof expected === "string" ? [undefined, expected] : [expected, message];

function requireThrown(operator: string, outcome: Outcome, ...expectation: Expectation): void {
  const [expected, message] = sorted(expectation);
  const details = { actual: outcome[0], expected, operator };
  if (outcome.length === 0) {
    const missing = `Missing expected ${operator === "throws" ? "exception" : "rejection"}`;
    raise(typeof message === "string" ? `${missing}: ${message}` : message, details, () => `${missing}.`);
  }
  if (expected && !fits(outcome[0], expected)) {
    raise(message, details, () => `Expected an error like ${show(expected)}, but got ${show(outcome[0])}`);
  }
}

function requireNotThrown(operator: string, outcome: Outcome, ...expectation: Expectation): void {
  const [expected, message] = sorted(expectation);
  if (outcome.length === 0) return;
  if (expected && !fits(outcome[0], expected)) throw outcome[0];
  raise(message, { actual: outcome[0], expected, operator }, () => `Got unwanted exception: ${show(outcome[0])}`);
}

const assertions = {
  AssertionError,
  ok,
  fail: (message?: Message) => raise(message, { operator: "fail" }, () => "Failed"),
  equal: comparing("==", "to equal", looselyEqual),
  notEqual: comparing("!=", "not to equal", (a, b) => !looselyEqual(a, b)),
  strictEqual: comparing("strictEqual", "to be", Object.is),
  notStrictEqual: comparing("notStrictEqual", "not to be", (a, b) => !Object.is(a, b)),
  deepEqual: comparing("deepEqual", "to loosely deep-equal", isDeepEqual),
  notDeepEqual: comparing("notDeepEqual", "not to loosely deep-equal", (a, b) => !isDeepEqual(a, b)),
  deepStrictEqual: comparing("deepStrictEqual", "to deep-equal", isDeepStrictEqual),
  notDeepStrictEqual: comparing("notDeepStrictEqual", "not to deep-equal", (a, b) => !isDeepStrictEqual(a, b)),
  match: comparing("match", "to match", (text, pattern) => typeof text === "string" && pattern.test(text)),
  doesNotMatch: comparing(
    "doesNotMatch",
    "not to match",
    (text, pattern) => typeof text === "string" && !pattern.test(text),
  ),
  throws: (action: Listener, ...rest: Expectation) => requireThrown("throws", outcomeOf(action), ...rest),
  doesNotThrow: (action: Listener, ...rest: Expectation) =>
    requireNotThrown("doesNotThrow", outcomeOf(action), ...rest),
  rejects: async (action: unknown, ...rest: Expectation) =>
    requireThrown("rejects", await settlementOf(action), ...rest),
  doesNotReject: async (action: unknown, ...rest: Expectation) =>
    requireNotThrown("doesNotReject", await settlementOf(action), ...rest),
  ifError(value: Loose): void {
    if (value === undefined || value === null) return;
    const details = { actual: value, expected: null, operator: "ifError" };
    raise(undefined, details, () => `ifError got unwanted exception: ${value.message ?? show(value)}`);
  },
};

export const strict = Object.assign((value: unknown, message?: Message) => ok(value, message), assertions, {
  equal: assertions.strictEqual,
  notEqual: assertions.notStrictEqual,
  deepEqual: assertions.deepStrictEqual,
  notDeepEqual: assertions.notDeepStrictEqual,
});

export const exported = Object.assign(ok, assertions, { strict: Object.assign(strict, { strict }) });
