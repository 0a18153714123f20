import { Api, Failure, hasCode } from "./api.ts";
import { field, form, h, show } from "./ui/dom.ts";
import { alertOf } from "./ui/notices.ts";

export const brand = (): HTMLElement =>
  h("span", { class: "brand" }, h("img", { src: "logo.svg", alt: "" }), "Paddock");

/** The form that asks for a token. It hands over only one that the server knows. */
export function signInPage(signedIn: (token: string) => void, reason?: unknown): HTMLElement {
  const trouble = h("div", {}, reason !== undefined && alertOf(reason));
  const submit = ({ token }: Record<string, string>): void => {
    knownToken(token).then(signedIn, (error) => show(trouble, alertOf(error)));
  };
  return h(
    "main",
    { class: "sign-in" },
    form(
      { class: "card stacked" },
      submit,
      h("h1", {}, brand()),
      trouble,
      field("Token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
      h("button", { class: "primary" }, "Sign in"),
      h("p", { class: "quiet" }, "Use the operator's token, or one from ", h("code", {}, "paddock token create"), "."),
      h("a", { href: "/docs/" }, "Read the manual"),
    ),
  );
}

/** A token is often copied with what stood around it in a file or a header. */
async function knownToken(pasted: string): Promise<string> {
  const bare = pasted.replace(/^[\s\p{Cf}"'`“”‘’]*(Bearer\s+)?|[\s\p{Cf}"'`“”‘’,;]*$/giu, "");
  if (!/^[ -~]+$/.test(bare)) {
    throw new Failure({ detail: "That is not a token: it has characters that no token has. Copy it again." });
  }
  try {
    return await tried(bare);
  } catch (error) {
    // The operator chooses that token, so its quotes may be part of it.
    const whole = pasted.trim();
    if (hasCode(error, "unauthorized") && whole !== bare && /^[ -~]+$/.test(whole)) return tried(whole);
    throw error;
  }
}

async function tried(token: string): Promise<string> {
  await new Api(token, "", new AbortController().signal).get("/v1/whoami");
  return token;
}
