// https://mimesniff.spec.whatwg.org/#parsing-a-mime-type and https://fetch.spec.whatwg.org/#content-type-header

export interface MediaType {
  essence: string;
  parameters: Map<string, string>;
}

export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
/** A parameter's value is quoted, with anything after the closing quote left out, or runs to the next semicolon. */
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:\\.|[^"\\])*\\?)(?:"[^;]*|$)|([^;]*)))?/gs;

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && "\t\n\r ".includes(text[end - 1])) end--;
  return text.slice(0, end);
}

export function parse(given: string): MediaType | undefined {
  const text = trimEnd(given.replace(/^[\t\n\r ]+/, ""));
  const head = text.split(";", 1)[0];
  const essence = trimEnd(head).toLowerCase();
  const halves = essence.split("/");
  if (halves.length !== 2 || !halves.every((half) => TOKEN.test(half))) return undefined;
  const parameters = new Map<string, string>();
  for (const [, written, quoted, bare] of text.slice(head.length).matchAll(PARAMETER)) {
    const name = written.toLowerCase();
    const value = quoted === undefined ? trimEnd(bare ?? "") : quoted.replace(/\\(.)/gs, "$1");
    const isValid = TOKEN.test(name) && (value !== "" || quoted !== undefined) && !/[^\t -~\x80-\xff]/.test(value);
    if (isValid && !parameters.has(name)) parameters.set(name, value);
  }
  return { essence, parameters };
}

/** Takes the value of Content-Type, in which lines may have been joined. The last valid type wins. */
export function extractMediaType(header: string): MediaType | undefined {
  let found: MediaType | undefined;
  let charset: string | undefined;
  for (const [value] of header.matchAll(/(?:"(?:\\.|[^"\\])*"?|[^",])+/gs)) {
    const type = parse(value);
    if (!type || type.essence === "*/*") continue;
    if (type.essence !== found?.essence) charset = type.parameters.get("charset");
    else if (charset !== undefined && !type.parameters.has("charset")) type.parameters.set("charset", charset);
    found = type;
  }
  return found;
}

export function serialize({ essence, parameters }: MediaType): string {
  const quote = (value: string) => (TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`);
  return essence + Array.from(parameters, ([name, value]) => `;${name}=${quote(value)}`).join("");
}
