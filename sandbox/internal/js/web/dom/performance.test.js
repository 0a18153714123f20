import { equal, fails, suite } from "../../testdata/harness.js";

export default suite({
  async "marks and measures"() {
    performance.mark("late", { startTime: 30, detail: 1 });
    performance.mark("early", { startTime: 10 });
    const spans = [["early", "late"], [{ start: "early", duration: 5 }], [{ end: 8, duration: 2 }]].map((args) => {
      const { startTime, duration } = performance.measure("span", ...args);
      return [startTime, duration];
    });
    equal(spans.flat(), [10, 20, 10, 5, 6, 2]);
    const marks = performance.getEntriesByType("mark");
    equal([marks[0].name, marks[1].detail, marks[0] instanceof PerformanceMark], ["early", 1, true]);
    performance.clearMarks("early");
    performance.clearMeasures();
    equal(performance.getEntries().length, 1);
    await fails("SyntaxError", () => performance.measure("span", "early"));
    await fails("TypeError", () => performance.mark("before", { startTime: -1 }));
  },

  async "a registry takes objects, and gives its tokens back"() {
    const [registry, token] = [new FinalizationRegistry(() => {}), {}];
    registry.register({}, 1, token);
    equal([registry.unregister(token), registry.unregister(token)], [true, false]);
    await fails("TypeError", () => registry.register(1, 2));
  },
});
