// Buffer's methods for numbers: readUInt32BE, writeDoubleLE, swap16 and the like.
type Method = (this: Uint8Array, ...args: never[]) => unknown;

function viewAt(buffer: Uint8Array, offset: number, size: number): DataView {
  if (!Number.isInteger(offset) || offset < 0 || offset + size > buffer.length) {
    throw Object.assign(new RangeError('The value of "offset" is out of range'), { code: "ERR_OUT_OF_RANGE" });
  }
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
}

function checkRange(value: number | bigint, size: number, signed: boolean): void {
  const end = 2 ** (8 * size - Number(signed));
  if (value >= end || value < (signed ? -end : 0)) {
    throw Object.assign(new RangeError('The value of "value" is out of range'), { code: "ERR_OUT_OF_RANGE" });
  }
}

/** The methods for one of DataView's types. */
function fixed(type: string, size: number, little: boolean): [read: Method, write: Method] {
  return [
    function (offset = 0) {
      const view = viewAt(this, offset, size);
      return Reflect.get(view, `get${type}`).call(view, 0, little);
    },
    function (value: number | bigint, offset = 0) {
      if (!type.startsWith("Float")) checkRange(value, size, !type.includes("Uint"));
      const view = viewAt(this, offset, size);
      Reflect.get(view, `set${type}`).call(view, 0, value, little);
      return offset + size;
    },
  ] as [Method, Method];
}

/** The methods for integers of up to six bytes. */
function variable(signed: boolean, little: boolean): [read: Method, write: Method] {
  return [
    function (offset: number, size: number) {
      const view = viewAt(this, offset, size);
      let value = 0;
      for (let i = 0; i < size; i++) value = value * 256 + view.getUint8(little ? size - 1 - i : i);
      return signed && value >= 2 ** (8 * size - 1) ? value - 2 ** (8 * size) : value;
    },
    function (value: number, offset: number, size: number) {
      checkRange(value, size, signed);
      const view = viewAt(this, offset, size);
      for (let i = 0; i < size; i++) view.setUint8(little ? i : size - 1 - i, Math.floor(value / 256 ** i));
      return offset + size;
    },
  ];
}

function swap(size: number): Method {
  return function () {
    if (this.length % size !== 0) throw new RangeError(`Buffer size must be a multiple of ${8 * size}-bits`);
    for (let i = 0; i < this.length; i += size) this.subarray(i, i + size).reverse();
    return this;
  };
}

export function addNumberMethods(prototype: object): void {
  const methods = prototype as Record<string, Method>;
  const add = (name: string, [read, write]: [Method, Method]) => {
    for (const spelling of name.includes("Uint") ? [name, name.replace("Uint", "UInt")] : [name]) {
      methods[`read${spelling}`] = read;
      methods[`write${spelling}`] = write;
    }
  };
  for (const type of ["Int8", "Uint8"]) add(type, fixed(type, 1, false));
  for (const order of ["LE", "BE"]) {
    const little = order === "LE";
    for (const type of ["Int16", "Uint16", "Int32", "Uint32", "BigInt64", "BigUint64"]) {
      add(type + order, fixed(type, Number(type.slice(-2)) / 8, little));
    }
    add(`Float${order}`, fixed("Float32", 4, little));
    add(`Double${order}`, fixed("Float64", 8, little));
    add(`Int${order}`, variable(true, little));
    add(`Uint${order}`, variable(false, little));
  }
  for (const size of [2, 4, 8]) methods[`swap${8 * size}`] = swap(size);
}
