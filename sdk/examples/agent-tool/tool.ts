// A tool for an agent: it runs the code that a model wrote, and gives back what the model needs for its next try.
// Give it a token with the role `run`.
import type { Paddock } from "@paddock-sandbox/client";

export async function runCode(paddock: Paddock, source: string): Promise<string> {
  const result = await paddock.run({ source, filename: "code.ts", limits: { wallClockMs: 5000 } });
  const { problem } = result;
  if (!problem) return result.output() + result.text();
  return `${result.output()}Failed at line ${problem.stack[0]?.line}: ${problem.detail}\nFix: ${problem.hint}`;
}
