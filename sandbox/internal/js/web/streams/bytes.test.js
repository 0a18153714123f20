import { bytes, collect, equal, fails, suite } from "../../testdata/harness.js";

const byob = (stream) => stream.getReader({ mode: "byob" });

function chunked(...chunks) {
  return new ReadableStream({
    type: "bytes",
    start(controller) {
      for (const chunk of chunks) controller.enqueue(bytes(...chunk));
      controller.close();
    },
  });
}

export default suite({
  async "a reader's buffers are filled from chunks of any size"() {
    let seed = 1;
    const upTo = (most) => {
      seed = (seed * 48271) % 2147483647;
      return 1 + (seed % most);
    };
    for (let round = 0; round < 30; round++) {
      const chunks = Array.from({ length: upTo(5) }, () => Array.from({ length: upTo(7) }, () => upTo(255)));
      const [reader, got] = [byob(chunked(...chunks)), []];
      for (let done = false; !done; ) {
        const read = await reader.read(new Uint8Array(new ArrayBuffer(12), 2, upTo(9)));
        equal([read.value.byteOffset, read.value.buffer.byteLength], [2, 12]);
        got.push(...read.value);
        done = read.done;
      }
      equal(got, chunks.flat());
    }
  },

  async "a source writes into the reader's buffer"() {
    let next = 1;
    const source = {
      type: "bytes",
      autoAllocateChunkSize: 4,
      pull(controller) {
        const request = controller.byobRequest;
        if (next > 5) controller.close();
        else request.view[0] = next;
        request.respond(next++ > 5 ? 0 : 1);
        equal(request.view, null);
      },
    };
    const reader = byob(new ReadableStream(source));
    const given = new Uint16Array(4);
    equal((await reader.read(given)).value, [0x0201]);
    equal(given.length, 0);
    equal((await reader.read(new Uint8Array(4), { min: 3 })).value, [3, 4, 5]);
    equal(await reader.read(new Uint8Array(1)), { value: [], done: true });
    next = 4;
    equal(await collect(new ReadableStream(source)), [[4], [5]]);
  },

  async "the start of an item waits for its end"() {
    const reader = byob(chunked([1, 0, 2], [0, 3]));
    equal((await reader.read(new Uint16Array(8))).value, [1, 2]);
    await fails("TypeError", () => reader.read(new Uint16Array(1)));
  },

  async "bytes that arrive for a released reader go to the next"() {
    let controller;
    const start = (given) => {
      controller = given;
    };
    const stream = new ReadableStream({ type: "bytes", start });
    const first = byob(stream);
    const pending = first.read(new Uint8Array(2));
    const request = controller.byobRequest;
    first.releaseLock();
    await fails("TypeError", () => pending);
    request.view[0] = 7;
    request.respond(1);
    equal((await stream.getReader().read()).value, [7]);
  },

  async "bodies, blobs and their branches are byte streams"() {
    const [left, right] = new Response("abc").body.tee();
    equal((await byob(left).read(new Uint8Array(2))).value, [97, 98]);
    equal(
      (await collect(right)).flatMap((chunk) => [...chunk]),
      [97, 98, 99],
    );
    const reader = byob(new Response(new Blob(["a"])).body);
    equal((await reader.read(new Uint8Array(2))).value, [97]);
  },

  async "what is not bytes is refused"() {
    const enqueuing = (chunk) => () => new ReadableStream({ type: "bytes", start: (it) => it.enqueue(chunk) });
    await fails("TypeError", enqueuing("text"), enqueuing(bytes()), () => byob(new ReadableStream()));
    await fails("TypeError", () => byob(chunked([1])).read(bytes()));
    await fails("RangeError", () => byob(chunked([1])).read(bytes(0), { min: 2 }));
  },
});
