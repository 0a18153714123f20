import { type Api, codePath, fromBase64 } from "../api.ts";
import type { Code, Frame } from "../types.ts";
import { h } from "./dom.ts";
import { visible } from "./format.ts";

const around = 3;
const width = 140;

/** The lines around a frame. */
export function excerpt(source: string | undefined, { line = 0, column = 0 }: Frame): HTMLElement | undefined {
  const lines = source?.trimEnd().split(/\r?\n/);
  if (!lines || line < 1 || line > lines.length) return undefined;
  // In a minified file the place may be far to the right.
  const from = column > width ? column - width / 2 : 0;
  const first = Math.max(1, line - around);
  const shown = lines.slice(first - 1, line + around).map((text, i) => {
    const number = h("span", { class: "number" }, String(first + i));
    const part = visible(text.slice(from, from + width)) + (text.length > from + width ? "…" : "");
    return h(first + i === line ? "mark" : "span", {}, number, h("span", {}, part));
  });
  return h("pre", { class: "source" }, ...shown);
}

/** One file of a deployed version, or of its inline source map. */
export async function sourceOf(api: Api, ref: string, file: string): Promise<string | undefined> {
  const version = await api.get<{ code?: Code; source?: string; files?: Record<string, string> }>(codePath(ref));
  const { code, source = "", files } = version;
  if (files && Object.hasOwn(files, file)) return files[file];
  const start = source.lastIndexOf("//# sourceMappingURL=data:");
  if (start < 0) return code?.filename === file ? source : undefined;
  const map = JSON.parse(new TextDecoder().decode(fromBase64(source.slice(start).split("\n")[0].split("base64,")[1])));
  return map.sourcesContent?.[map.sources.indexOf(file)];
}
