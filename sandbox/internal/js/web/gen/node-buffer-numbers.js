// Code generated from src/node-buffer-numbers.ts by go generate. DO NOT EDIT.
(function (require) {
function viewAt(buffer, offset, size) {
  if (!Number.isInteger(offset) || offset < 0 || offset + size > buffer.length) {
    throw Object.assign(new RangeError('The value of "offset" is out of range'), { code: "ERR_OUT_OF_RANGE" });
  }
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
}
function checkRange(value, size, signed) {
  const end = 2 ** (8 * size - Number(signed));
  if (value >= end || value < (signed ? -end : 0)) {
    throw Object.assign(new RangeError('The value of "value" is out of range'), { code: "ERR_OUT_OF_RANGE" });
  }
}
function fixed(type, size, little) {
  return [
    function(offset = 0) {
      const view = viewAt(this, offset, size);
      return Reflect.get(view, `get${type}`).call(view, 0, little);
    },
    function(value, offset = 0) {
      if (!type.startsWith("Float")) checkRange(value, size, !type.includes("Uint"));
      const view = viewAt(this, offset, size);
      Reflect.get(view, `set${type}`).call(view, 0, value, little);
      return offset + size;
    }
  ];
}
function variable(signed, little) {
  return [
    function(offset, size) {
      const view = viewAt(this, offset, size);
      let value = 0;
      for (let i = 0; i < size; i++) value = value * 256 + view.getUint8(little ? size - 1 - i : i);
      return signed && value >= 2 ** (8 * size - 1) ? value - 2 ** (8 * size) : value;
    },
    function(value, offset, size) {
      checkRange(value, size, signed);
      const view = viewAt(this, offset, size);
      for (let i = 0; i < size; i++) view.setUint8(little ? i : size - 1 - i, Math.floor(value / 256 ** i));
      return offset + size;
    }
  ];
}
function swap(size) {
  return function() {
    if (this.length % size !== 0) throw new RangeError(`Buffer size must be a multiple of ${8 * size}-bits`);
    for (let i = 0; i < this.length; i += size) this.subarray(i, i + size).reverse();
    return this;
  };
}
function addNumberMethods(prototype) {
  const methods = prototype;
  const add = (name, [read, write]) => {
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
return ({
  addNumberMethods
});
})
