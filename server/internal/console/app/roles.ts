// The server decides what a token may do. This copy of its table lets the console say so before a call is refused.

const rolesFor = {
  invoke: ["invoke", "admin"],
  run: ["run", "admin"],
  read: ["read", "deploy", "admin"],
  release: ["deploy", "admin"],
  manage: ["admin"],
  operate: [],
} satisfies Record<string, string[]>;

export type Power = keyof typeof rolesFor;

export function may(role: string, power: Power): boolean {
  const roles: string[] = rolesFor[power];
  return role === "operator" || roles.includes(role);
}

/** Tells a token why it cannot do something, such as "retry a job". */
export function refusal(role: string, power: Power, deed: string): string {
  const needed = power === "operate" ? "the operator's token" : `the role ${rolesFor[power].join(" or ")}`;
  return `This token has the role ${role}, so it cannot ${deed}. That needs ${needed}.`;
}
