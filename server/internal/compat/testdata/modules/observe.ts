// The files beside this one say what to try, and never what to expect: Node gives that.

function plain(_key: string, value: unknown): unknown {
  if (value === undefined || typeof value === "bigint" || Number.isNaN(value)) return `<${value}>`;
  return value instanceof ArrayBuffer || value instanceof Uint8Array
    ? [...new Uint8Array(value as ArrayBuffer)]
    : value;
}

/** Makes a handler that answers with what each case has given, as text. */
export function observe(cases: Record<string, () => unknown>) {
  return async () => {
    const seen: Record<string, string> = {};
    for (const [name, run] of Object.entries(cases)) {
      try {
        seen[name] = JSON.stringify(await run(), plain);
      } catch (error) {
        seen[name] = `threw ${error.stack}`;
      }
    }
    return seen;
  };
}

/** Gives how each action fails. Messages are left out, since they are Paddock's own. */
export async function failures(...actions: (() => unknown)[]): Promise<string[]> {
  const outcomes = [];
  for (const action of actions) {
    try {
      await action();
      outcomes.push("no error");
    } catch (error) {
      outcomes.push(`${error.name} ${error.code}`);
    }
  }
  return outcomes;
}

/** Gives the events of these names in the order in which they come, once the emitter has closed. */
export function eventsOf(emitter: NodeJS.EventEmitter, names: string): Promise<string[]> {
  const seen: string[] = [];
  for (const name of names.split(" ")) emitter.on(name, () => seen.push(name));
  return new Promise((resolve) => emitter.on("close", () => resolve(seen)));
}

/** Lets a case pass an argument of the wrong type. */
export const wrong = (value: unknown) => value as never;
