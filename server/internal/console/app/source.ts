import { type Api, fromBase64 } from "./api.ts";
import { h } from "./dom.ts";
import { visible } from "./format.ts";
import type { Code, Frame } from "./types.ts";

const around = 3;
const width = 140;

/** The lines around a frame, from the deployed code or its inline source map. */
export async function excerpt(
  api: Api,
  ref: string,
  { file, line = 0, column = 0 }: Frame,
): Promise<HTMLElement | undefined> {
  const lines = (await sourceOf(api, ref, file ?? "").catch(() => undefined))?.trimEnd().split(/\r?\n/);
  if (!lines || line < 1 || line > lines.length) return undefined;
  // In a minified file the place may be far to the right.
  const from = column > width ? column - width / 2 : 0;
  const first = Math.max(1, line - around);
  const shown = lines.slice(first - 1, line + around).map((text, i) => {
    const number = h("span", { class: "number" }, String(first + i));
    return h(first + i === line ? "mark" : "span", {}, number, visible(text.slice(from, from + width)));
  });
  return h("pre", { class: "source" }, ...shown);
}

async function sourceOf(api: Api, ref: string, file: string): Promise<string | undefined> {
  const { code, source = "", files } = await api.get<{ code?: Code; source?: string; files?: Record<string, string> }>(
    `code/${ref.replace("code:", "").replace("@", "/")}`,
  );
  if (files && Object.hasOwn(files, file)) return files[file];
  const start = source.lastIndexOf("//# sourceMappingURL=data:");
  if (start < 0) return code?.filename === file ? source : undefined;
  const map = JSON.parse(new TextDecoder().decode(fromBase64(source.slice(start).split("\n")[0].split("base64,")[1])));
  return map.sourcesContent?.[map.sources.indexOf(file)];
}
