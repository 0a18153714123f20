import { addressOf } from "../address.ts";
import type { Code, Mount } from "../types.ts";
import { actionButton, unlessAllowed } from "../ui/actions.ts";
import { badge, type Child, card, h, heading, link } from "../ui/dom.ts";
import { filters, mountField, unlessMounted } from "../ui/filters.ts";
import { bytes, count, dateTime, shortRef, visible } from "../ui/format.ts";
import { empty } from "../ui/notices.ts";
import { keyed } from "../ui/redraw.ts";
import { name, paged, table, tools, version } from "../ui/table.ts";
import type { Context } from "../view.ts";

/** How many of its newest versions a mount shows among other mounts. */
const newestVersions = 4;
const headings = ["Version", "Engine", "Size", "Deployed"];

export async function mounts(context: Context): Promise<Child[]> {
  const { api, query, regions } = context;
  let all: Mount[] = [];
  const list = await regions.still(async () => {
    const [found, versions] = await Promise.all([api.mounts(), api.list<Code>("code", "versions")]);
    all = found;
    if (query.service) {
      return all.filter(({ name }) => name === query.service).map((mount) => mountCard(context, mount, versions));
    }
    const [shown, links] = paged(all, 20);
    const help = empty("Nothing is mounted. Try ", h("code", {}, "paddock deploy hello.ts --mount /hello"));
    return [
      !all.length && card(undefined, help),
      ...shown.map((mount) => mountCard(context, mount, versions)),
      links,
      allVersions(versions),
    ];
  });
  return [
    heading("Mounts", filters(mountField(all, query.service))),
    unlessAllowed(context, "release", "roll a mount back"),
    unlessMounted(all, query.service),
    list,
  ];
}

function describe({ ref, engine, sizeBytes, createTime }: Code): Child[] {
  return [version(ref), engine, bytes(sizeBytes ?? 0), dateTime(createTime)];
}

function allVersions(versions: Code[]): HTMLElement {
  const [shown, links] = paged(versions, 50, "versions");
  const rows = shown.map((code) => [...describe(code), name(code.mounts?.join(", "))]);
  return card("All versions", table([...headings, "Mounted at"], rows, "No code has been deployed."), links);
}

/** The card of one mount, on any page. Its etag makes a redraw replace the buttons that send that. */
export function cardOf(mount: Mount, ...children: Child[]): HTMLElement {
  const element = card(mount.name, ...children);
  element.classList.add("titled");
  element.dataset.etag = mount.etag;
  return keyed(`mount ${mount.name}`, element);
}

function mountCard(context: Context, mount: Mount, versions: Code[]): HTMLElement {
  const inUse = ({ ref }: Code): boolean => [mount.ref, mount.previousRef, mount.canary?.ref].includes(ref);
  const own = versions.filter((code) => inUse(code) || mount.ref?.startsWith(`code:${code.name}@`));
  const shown = own.filter((code, i) => context.query.service || i < newestVersions || inUse(code));
  const rows = shown.map((code) => [...describe(code), tools(...standing(context, mount, code.ref))]);
  const showAll = link(`Show all ${count(own.length)} versions`, addressOf("mounts", { service: mount.name }));
  return cardOf(
    mount,
    facts(mount),
    table([...headings, ""], rows, "Its code has not been deployed yet."),
    shown.length < own.length && h("p", { class: "pager" }, showAll),
  );
}

function facts({ name: service, path, url, access, reuse, grants = {}, canary }: Mount): HTMLElement {
  return h(
    "div",
    { class: "facts" },
    h("span", { class: "mono" }, visible(url)),
    badge(access, "plain"),
    reuse && badge("reuse", "plain"),
    ...Object.keys(grants).map((grant) => badge(`grant ${visible(grant)}`, "violet")),
    tools(
      canary && link("Canary", addressOf("canaries")),
      ...["Failures", "Logs", "Jobs", "State"].map((page) => link(page, addressOf(page.toLowerCase(), { service }))),
      link("Invoke", addressOf("invoke", { url: path })),
    ),
  );
}

function standing(context: Context, mount: Mount, ref: string | undefined): Child[] {
  if (ref === mount.ref) return [badge("live", "ok")];
  const switchTo = actionButton(context, {
    label: ref === mount.previousRef ? "Roll back" : "Switch to this",
    target: `${mount.name}, ${shortRef(ref)}`,
    needs: "release",
    question: `Point ${mount.path} at ${shortRef(ref)}? It takes effect at once.`,
    run: async () => {
      await context.api.write("POST", `mounts/${mount.name}:rollback`, { ref, etag: mount.etag });
      return `${mount.name} now runs ${shortRef(ref)}.`;
    },
  });
  return [ref === mount.canary?.ref && badge("canary", "warn"), switchTo];
}
