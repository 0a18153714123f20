// Code generated from src/iteration.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_idl = require("idl");
var import_readable_stream = require("readable-stream");
function iterateStream(reader, preventCancel) {
  let finished = false;
  let previous = Promise.resolve();
  const inTurn = (step) => {
    const result = previous.then(step);
    previous = result.then(import_idl.ignore, import_idl.ignore);
    return result;
  };
  const finish = () => {
    finished = true;
    reader.releaseLock();
  };
  return {
    next: () => inTurn(async () => {
      if (finished) return { value: void 0, done: true };
      try {
        const result = await reader.read();
        if (result.done) finish();
        return result;
      } catch (error) {
        finish();
        throw error;
      }
    }),
    return: (value) => inTurn(async () => {
      const canceled = finished || preventCancel ? void 0 : reader.cancel(value);
      finish();
      await canceled;
      return { value, done: true };
    }),
    [Symbol.asyncIterator]() {
      return this;
    }
  };
}
function streamFrom(iterable) {
  const source = iterable;
  const isAsync = source?.[Symbol.asyncIterator] !== void 0;
  const iterator = isAsync ? source?.[Symbol.asyncIterator]?.() : source?.[Symbol.iterator]?.();
  if (!iterator) throw new TypeError("ReadableStream.from takes something that can be iterated");
  return (0, import_readable_stream.newReadable)({
    async pull(stream) {
      const { done, value } = await iterator.next();
      if (done) stream.close();
      else stream.enqueue(isAsync ? value : await value);
    },
    cancel: async (reason) => iterator.return?.(reason)
  });
}
function tee(source) {
  const lock = source.acquire();
  const settled = Promise.withResolvers();
  const reasons = [];
  let open = 2;
  let reading = false;
  let readAgain = false;
  const pull = () => {
    readAgain = reading;
    if (reading) return;
    reading = true;
    source.read({
      // An error of the source, which takes a microtask to be seen, must come before the chunk.
      chunk: (chunk) => (0, import_host.queueMicrotask)(() => {
        readAgain = false;
        for (const branch of branches) (0, import_readable_stream.readableOf)(branch).enqueue(chunk);
        reading = false;
        if (readAgain) pull();
      }),
      close() {
        for (const branch of branches) (0, import_readable_stream.readableOf)(branch).close();
        if (open > 0) settled.resolve();
      },
      error: import_idl.ignore
    });
  };
  const cancel = (index) => (reason) => {
    reasons[index] = reason;
    if (--open === 0) settled.resolve(source.cancel(reasons));
    return settled.promise;
  };
  const branches = [0, 1].map((index) => (0, import_readable_stream.newReadable)({ pull, cancel: cancel(index) }, { highWaterMark: 1 }));
  lock.closed.promise.catch((reason) => {
    for (const branch of branches) (0, import_readable_stream.readableOf)(branch).error(reason);
    settled.resolve();
  });
  return [...branches];
}
return ({
  iterateStream,
  streamFrom,
  tee
});
})
