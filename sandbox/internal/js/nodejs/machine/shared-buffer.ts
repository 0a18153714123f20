// Packages for Node name SharedArrayBuffer without asking whether it exists. With one thread, a plain buffer does its work.
export class SharedBuffer extends ArrayBuffer {
  #size: number;

  constructor(size = 0) {
    super(size);
    this.#size = new Uint8Array(this).length;
  }

  /** It throws for any other buffer, which is how packages tell the two kinds apart. */
  get byteLength(): number {
    return this.#size;
  }

  get growable(): boolean {
    return false;
  }
}

Object.defineProperty(SharedBuffer, "name", { value: "SharedArrayBuffer" });
Object.defineProperty(SharedBuffer.prototype, Symbol.toStringTag, {
  value: "SharedArrayBuffer",
  configurable: true,
});
