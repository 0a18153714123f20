import { badge, button, type Child, card, h, row, show, table } from "./dom.ts";
import { bytes, dateTime, shortRef, visible } from "./format.ts";
import { alertOf, type Context, heading } from "./page.ts";
import type { Code, Mount } from "./types.ts";

const shownVersions = 8;

export async function mounts(context: Context): Promise<Child[]> {
  const [all, versions] = await Promise.all([
    context.api.list<Mount>("mounts", "mounts"),
    context.api.list<Code>("code", "versions"),
  ]);
  const rows = versions.map((version) => row(...describe(version), version.mounts?.join(", ")));
  return [
    heading("Mounts"),
    !all.length && h("p", { class: "empty card" }, "Nothing is mounted. Try: paddock deploy hello.ts --mount /hello"),
    ...all.map((mount) => mountCard(context, mount, versions)),
    card(
      "All versions",
      table(["Version", "Engine", "Size", "Deployed", "Mounted at"], rows, "No code has been deployed."),
    ),
  ];
}

function describe({ ref, engine, sizeBytes, createTime }: Code): Child[] {
  return [h("span", { class: "mono", title: ref }, shortRef(ref)), engine, bytes(sizeBytes ?? 0), dateTime(createTime)];
}

function mountCard({ api, role, reload }: Context, mount: Mount, versions: Code[]): HTMLElement {
  const { name = "", path = "", ref, previousRef, etag } = mount;
  const outcome = h("div");
  const rollBack = (to: string | undefined): void => {
    if (!confirm(`Point ${path} at ${shortRef(to)}? It takes effect at once.`)) return;
    api.call("POST", `mounts/${name}:rollback`, { ref: to, etag }).then(
      () => reload(),
      (error) => show(outcome, alertOf(error)),
    );
  };
  const siblings = versions.filter((version) => ref?.startsWith(`code:${version.name}@`)).slice(0, shownVersions);
  const rows = versions
    .filter((version) => siblings.includes(version) || version.ref === ref || version.ref === previousRef)
    .map((version) => {
      const label = version.ref === previousRef ? "Roll back" : "Switch to this";
      const action =
        role !== "read" &&
        button(label, () => rollBack(version.ref), { "aria-label": `${label}: ${name}, ${shortRef(version.ref)}` });
      return row(...describe(version), version.ref === ref ? badge("live", "ok") : action);
    });
  const facts = h(
    "p",
    { class: "facts" },
    h("span", { class: "mono" }, visible(mount.url)),
    badge(mount.access, "plain"),
    mount.reuse && badge("reuse", "plain"),
    ...Object.keys(mount.grants ?? {}).map((grant) => badge(`grant ${visible(grant)}`, "violet")),
    h("a", { href: `#/logs?${new URLSearchParams({ service: name })}` }, "Logs"),
    role !== "read" && h("a", { href: `#/invoke?${new URLSearchParams({ url: path })}` }, "Invoke"),
  );
  const element = card(
    name,
    facts,
    outcome,
    table(["Version", "Engine", "Size", "Deployed", "State"], rows, "Its code has not been deployed yet."),
  );
  element.classList.add("mount");
  return element;
}
