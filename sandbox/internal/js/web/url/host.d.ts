// The operations of this folder, which its Go files implement.
import type { Handle, Pair } from "../base/host";

export type URLParts = [
  href: string,
  protocol: string,
  username: string,
  password: string,
  hostname: string,
  port: string,
  pathname: string,
  search: string,
  hash: string,
];
export function parseURL(input: string, base?: string): URLParts | undefined;
export function updateURL(href: string, part: string, value: string): URLParts;
export function parseQuery(query: string): Pair[];
export function encodeQuery(pairs: Pair[]): string;
/** Here and below, a base of "" is none, and the components are in the order of a URL. */
export function newPattern(
  input: string | object,
  base: string,
  ignoreCase: boolean,
): [pattern: Handle, components: string[], hasRegExpGroups: boolean];
export function matchPattern(pattern: Handle, input: string | object, base: string): [string, Pair[]][] | undefined;
