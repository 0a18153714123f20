// The operations of this folder, which its Go files implement.
import type { Pair } from "../base/host";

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
