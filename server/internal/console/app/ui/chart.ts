import { h, svg } from "./dom.ts";
import { clock, dateTime } from "./format.ts";

export interface Series {
  name: string;
  /** A colour of the style sheet's. */
  tone: string;
  values: number[];
}

interface Chart {
  label: string;
  times: string[];
  series: Series[];
  format: (n: number) => string;
  /** Drawn as a line, at the top of the scale. */
  cap?: number;
  /** Writes a bar's time, in place of the local time. */
  when?: (time: string) => string;
}

/** Stacked bars over time. The drawing stretches, so the labels are HTML around it. */
export function chart({ label, times, series, format, cap, when }: Chart): HTMLElement {
  const totals = times.map((_, i) => series.reduce((sum, { values }) => sum + values[i], 0));
  const peak = Math.max(0, ...totals);
  const top = Math.max(peak, cap ?? 0, 1);
  const bars = times.flatMap((time, i) => {
    let y = 100;
    return series
      .filter(({ values }) => values[i] > 0)
      .map(({ name, tone, values }) => {
        const height = Math.max((100 * values[i]) / top, 1);
        y -= height;
        const title = svg("title", {}, `${(when ?? dateTime)(time)}, ${name}: ${format(values[i])}`);
        const near = cap !== undefined && values[i] > 0.8 * cap;
        return svg("rect", { x: i + 0.12, width: 0.76, y, height, "data-tone": near ? "error" : tone }, title);
      });
  });
  const rule = (y: number, kind: string): SVGElement =>
    svg("line", { x1: 0, x2: times.length, y1: y, y2: y, class: kind });
  const drawing = svg(
    "svg",
    {
      viewBox: `0 0 ${times.length || 1} 100`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${label}: at most ${format(peak)}`,
    },
    ...[0, 50, 100].map((y) => rule(y, "grid")),
    ...bars,
    cap !== undefined && rule(100 - (100 * cap) / top, "cap"),
  );
  const long = Date.parse(times.at(-1) ?? "") - Date.parse(times[0]) > 12 * 3600e3;
  const onAxis = when ?? (long ? dateTime : (time: string) => clock(time).slice(0, 5));
  const ends = [times[0], times.at(-1)].map((time) => h("span", {}, time && onAxis(time)));
  const legend = series.map(({ name, tone }) => h("span", { class: "key", "data-tone": tone }, name));
  return h(
    "figure",
    { class: "chart" },
    h(
      "figcaption",
      {},
      h("span", {}, cap === undefined ? format(top) : `cap ${format(cap)}`),
      h("span", { class: "legend" }, ...legend),
    ),
    drawing,
    h("div", { class: "axis" }, ...ends),
  );
}
