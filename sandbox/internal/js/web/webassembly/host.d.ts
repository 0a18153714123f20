// The operations of this folder, which its Go files implement. They also throw the API's own errors.
import type { Bytes, Data, Handle } from "../base/host";

export type Kind = "function" | "table" | "memory" | "global";
export type Import = [module: string, name: string, kind: Kind, typeOfGlobal?: string];
export type Export = [name: string, kind: Kind];

export function compileModule(binary: Data): [module: Handle, imports: Import[], exports: Export[]];
export function customSections(module: Handle, name: string): Bytes[];
/** An import is a function, or the handle of anything else. The result has a handle for each export. */
export function instantiateModule(module: Handle, imports: unknown[]): Handle[];
export function callFunction(target: Handle, ...args: unknown[]): unknown;

export function newMemory(initial: number, maximum?: number): Handle;
export function memoryBuffer(memory: Handle): ArrayBuffer;
export function growMemory(memory: Handle, pages: number): number;

export function newGlobal(type: string, mutable: boolean, value: unknown): Handle;
export function getGlobal(global: Handle): unknown;
export function setGlobal(global: Handle, value: unknown): void;

export function newTable(initial: number, maximum: number | undefined, element: string): Handle;
type Accessor = "holdsFunctions" | "size" | "grow" | "get" | "isNull" | "set";
export function useTable(table: Handle, accessor: Accessor, ...args: unknown[]): unknown;
export function tableFunction(table: Handle, index: number): Handle;
