// Code generated from src/pipe.ts by go generate. DO NOT EDIT.
(function (require) {
var import_abort = require("abort");
var import_idl = require("idl");
var import_writable_stream = require("writable-stream");
function pipe(source, destination, options) {
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {};
  const sink = (0, import_writable_stream.writableOf)(destination);
  if (source.lock || sink.lock) throw new TypeError("A stream that is locked cannot be piped");
  const reader = source.acquire();
  const writer = sink.acquire();
  const done = Promise.withResolvers();
  let lastWrite = Promise.resolve();
  let ending = false;
  let forgetSignal;
  async function end(action, failure) {
    if (ending) return;
    ending = true;
    let outcome = failure;
    for (let seen; seen !== lastWrite && sink.isOpen(); await lastWrite) seen = lastWrite;
    try {
      await action();
    } catch (reason) {
      outcome = { reason };
    }
    sink.release();
    source.release();
    forgetSignal?.();
    if (outcome) done.reject(outcome.reason);
    else done.resolve();
  }
  const abortSink = (reason) => !preventAbort && sink.abort(reason);
  const cancelSource = (reason) => !preventCancel && source.state === "readable" && source.cancel(reason);
  const onSignal = (reason) => end(() => Promise.all([abortSink(reason), cancelSource(reason)]), { reason });
  const onSourceError = (reason) => end(() => abortSink(reason), { reason });
  const onSinkError = (reason) => end(() => cancelSource(reason), { reason });
  const closeSink = () => {
    if (preventClose || sink.isClosing()) return;
    return sink.state === "errored" ? Promise.reject(sink.storedError) : sink.close();
  };
  function step() {
    writer.ready.promise.then(() => {
      if (ending) return;
      source.read({
        chunk(chunk) {
          lastWrite = Promise.resolve().then(() => {
            const written = sink.lock === writer ? sink.write(chunk).catch(import_idl.ignore) : void 0;
            step();
            return written;
          });
        },
        close: import_idl.ignore,
        error: import_idl.ignore
      });
    }, import_idl.ignore);
  }
  source.disturbed = true;
  if (signal?.aborted) onSignal(signal.reason);
  else if (signal) forgetSignal = (0, import_abort.onAbort)(signal, onSignal);
  if (source.state === "errored") onSourceError(source.storedError);
  else if (sink.state === "errored") onSinkError(sink.storedError);
  else if (source.state === "readable" && sink.isClosing()) onSinkError(new TypeError("The destination is closed"));
  reader.closed.promise.then(() => end(closeSink), onSourceError);
  writer.closed.promise.catch(onSinkError);
  step();
  return done.promise;
}
return ({
  pipe
});
})
