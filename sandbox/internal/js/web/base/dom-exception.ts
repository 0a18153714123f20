// https://webidl.spec.whatwg.org/#idl-DOMException
const LEGACY_CODES: Record<string, number> = {
  IndexSizeError: 1,
  HierarchyRequestError: 3,
  WrongDocumentError: 4,
  InvalidCharacterError: 5,
  NoModificationAllowedError: 7,
  NotFoundError: 8,
  NotSupportedError: 9,
  InUseAttributeError: 10,
  InvalidStateError: 11,
  SyntaxError: 12,
  InvalidModificationError: 13,
  NamespaceError: 14,
  InvalidAccessError: 15,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  URLMismatchError: 21,
  QuotaExceededError: 22,
  TimeoutError: 23,
  InvalidNodeTypeError: 24,
  DataCloneError: 25,
};

export class DOMException extends Error {
  #name: string;

  constructor(message: unknown = "", name: string | { name?: string; cause?: unknown } = "Error") {
    const options = typeof name === "object" && name !== null ? name : { name };
    super(`${message}`, options);
    this.#name = `${options.name ?? "Error"}`;
  }

  get name(): string {
    return this.#name;
  }

  get code(): number {
    return Object.hasOwn(LEGACY_CODES, this.#name) ? LEGACY_CODES[this.#name] : 0;
  }

  get [Symbol.toStringTag](): string {
    return "DOMException";
  }
}

for (const [name, value] of Object.entries(LEGACY_CODES)) {
  const words = name.replace("InUse", "Inuse").replace(/Error$/, "Err");
  const constant = words.replace(/(?<!^)[A-Z](?=[a-z])/g, "_$&").toUpperCase();
  for (const holder of [DOMException, DOMException.prototype]) Object.defineProperty(holder, constant, { value });
}
