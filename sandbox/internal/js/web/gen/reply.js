// Code generated from src/reply.ts by go generate. DO NOT EDIT.
(function (require) {
var import_abort = require("abort");
var import_host = require("host");
var import_readable_stream = require("readable-stream");
class Reply {
  #call;
  #signal;
  #forget;
  #rejectPending;
  #readable;
  constructor(signal) {
    this.#signal = signal;
  }
  start(begin) {
    return this.#wait((resolve, reject) => {
      this.#call = begin(resolve, reject);
      this.#forget = this.#signal && (0, import_abort.onAbort)(this.#signal, (reason) => this.#abort(reason));
    });
  }
  #wait(begin) {
    return new Promise((resolve, reject) => {
      this.#signal?.throwIfAborted();
      this.#rejectPending = reject;
      begin(resolve, (reason) => {
        this.#forget?.();
        reject(reason);
      });
    });
  }
  #abort(reason) {
    (0, import_host.cancelCall)(this.#call);
    this.#rejectPending?.(reason);
    this.#readable?.error(reason);
  }
  #end() {
    this.#forget?.();
    this.#rejectPending = void 0;
  }
  cancel() {
    this.#end();
    (0, import_host.cancelCall)(this.#call);
  }
  async readAll() {
    const [bytes] = await this.#wait(
      (resolve, reject) => (0, import_host.readCall)(this.#call, true, resolve, reject)
    );
    this.#end();
    return bytes;
  }
  /** Passes the body to the caller without showing it to the guest. */
  relay(sendHead) {
    return this.#wait((resolve, reject) => {
      sendHead();
      (0, import_host.relay)(this.#call, resolve, reject);
    });
  }
  stream() {
    const stream = (0, import_readable_stream.newReadable)({ pull: (readable) => this.#pull(readable), cancel: () => this.cancel() });
    this.#readable = (0, import_readable_stream.readableOf)(stream);
    return stream;
  }
  async #pull(readable) {
    const [bytes, ended] = await this.#wait((ok, fail) => (0, import_host.readCall)(this.#call, false, ok, fail));
    if (!readable.isOpen()) return;
    if (bytes.length > 0) readable.enqueue(bytes);
    else if (!ended) return this.#pull(readable);
    if (ended) {
      this.#end();
      readable.close();
    }
  }
}
return ({
  Reply
});
})
