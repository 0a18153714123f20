// Assembles small Wasm modules for tests. Each number must be below 128, and so be its own encoding.

export const [I32, I64, F64, FUNCREF, EXTERNREF] = [0x7f, 0x7e, 0x7c, 0x70, 0x6f];
export const [FUNCTION, TABLE, MEMORY, GLOBAL] = [0, 1, 2, 3];

const sized = (bytes) => [...(bytes.length < 128 ? [bytes.length] : [bytes.length | 128, bytes.length >> 7]), ...bytes];
const vector = (items) => [items.length, ...items.flat()];
const name = (text) => sized([...text].map((character) => character.charCodeAt(0)));
const section = (id, items) => (items.length > 0 ? [id, ...sized(vector(items))] : []);

/**
 * A type is [params, results], an import [name, kind, ...descriptor] from "env", a function [type, ...code],
 * and an export [name, kind, index]. The other parts are lists of encoded entries.
 */
export function assemble({ types = [], imports = [], functions = [], exports = [], ...parts }) {
  const { tables = [], memories = [], globals = [], elements = [] } = parts;
  const signatures = types.map(([params, results]) => [0x60, ...vector(params), ...vector(results)]);
  const imported = imports.map(([field, ...rest]) => [...name("env"), ...name(field), ...rest]);
  const exported = exports.map(([field, ...rest]) => [...name(field), ...rest]);
  const bodies = functions.map(([, ...code]) => sized([0, ...code, 0x0b]));
  const typesOfFunctions = functions.map(([type]) => type);
  const sections = [signatures, imported, typesOfFunctions, tables, memories, globals, exported, [], elements, bodies];
  return new Uint8Array([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...sections.flatMap((items, i) => section(i + 1, items))]);
}
