// What the tests beside each standard are written with. They run in a worker, and also on Node.

/** Makes a handler that runs each test, and answers with its failure, or "". */
export function suite(tests) {
  return async () => {
    const results = {};
    for (const [name, test] of Object.entries(tests)) {
      try {
        await test();
        results[name] = "";
      } catch (error) {
        results[name] = `${error}\n${error?.stack}`;
      }
    }
    return results;
  };
}

const show = (value) =>
  JSON.stringify(value, (_, item) => {
    if (item === undefined || typeof item === "bigint" || Number.isNaN(item)) return `<${item}>`;
    return item instanceof ArrayBuffer ? [...new Uint8Array(item)] : ArrayBuffer.isView(item) ? [...item] : item;
  });

export function equal(got, want) {
  if (show(got) !== show(want)) throw new Error(`got ${show(got)}, want ${show(want)}`);
}

/** Checks that each action throws, or rejects with, an error of this name. */
export async function fails(name, ...actions) {
  for (const action of actions) {
    let outcome = "no error";
    try {
      await action();
    } catch (error) {
      outcome = error.name;
    }
    if (outcome !== name) throw new Error(`${action} gave ${outcome}, want ${name}`);
  }
}

export async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

export const streamOf = (...chunks) => ReadableStream.from(chunks);
export const bytes = (...items) => new Uint8Array(items);
export const utf8 = (text) => new TextEncoder().encode(text);
export const hex = (data) => Buffer.from(data).toString("hex");
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
