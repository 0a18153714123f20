// https://nodejs.org/api/util.html#class-utilmimetype
import { parse, serialize, TOKEN } from "../../web/fetch/media-type";
import { coded } from "../core/errors";

const malformed = (text: string) =>
  coded(new TypeError(`"${text}" is not valid in a media type`), "ERR_INVALID_MIME_SYNTAX");

function tokenOf(text: string): string {
  if (!TOKEN.test(text)) throw malformed(text);
  return `${text}`.toLowerCase();
}

export class MIMEParams extends Map<string, string> {
  get(name: string): string {
    return super.get(name) ?? (null as never);
  }

  set(name: string, value: string): this {
    return super.set(tokenOf(name), `${value}`);
  }

  toString(): string {
    return serialize({ essence: "", parameters: this }).slice(1);
  }

  toJSON(): string {
    return this.toString();
  }
}

export class MIMEType {
  #type: string;
  #subtype: string;
  readonly params: MIMEParams;

  constructor(text: unknown) {
    const parsed = parse(`${text}`);
    if (!parsed) throw malformed(`${text}`);
    [this.#type, this.#subtype] = parsed.essence.split("/");
    this.params = new MIMEParams(parsed.parameters);
  }

  get type(): string {
    return this.#type;
  }

  set type(type: string) {
    this.#type = tokenOf(type);
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(subtype: string) {
    this.#subtype = tokenOf(subtype);
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  toString(): string {
    return serialize({ essence: this.essence, parameters: this.params });
  }

  toJSON(): string {
    return this.toString();
  }
}
