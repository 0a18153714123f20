// The codes by which packages decide whether to try again. The server words a network failure, so they go by its words.
import type { CodedError } from "../core/errors";

const CODES: [words: string, code: string][] = [
  ["connection refused", "ECONNREFUSED"],
  ["no such host", "ENOTFOUND"],
  ["could not be looked up", "EAI_AGAIN"],
  ["timed out", "ETIMEDOUT"],
  ["broken pipe", "EPIPE"],
  ["no route to host", "EHOSTUNREACH"],
  ["network is unreachable", "ENETUNREACH"],
  ["x509: ", "UNABLE_TO_VERIFY_LEAF_SIGNATURE"],
  ["tls: ", "EPROTO"],
];

/** A refusal keeps the code that it has. */
export function withCode(error: CodedError): CodedError {
  error.code ??= CODES.find(([words]) => error.message.includes(words))?.[1] ?? "ECONNRESET";
  return error;
}
