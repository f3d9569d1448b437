import { address, call, listPage } from "./api.js";
import { action, fill, h, pager } from "./dom.js";
import { BUSY_MS, IDLE_MS, poll } from "./poll.js";
import { duration, heading, moment } from "./words.js";

function detail(study) {
  if (study.status === "queued") return "Waiting for a worker";
  if (study.status === "running") {
    const left = study.eta_seconds == null ? "" : `, about ${duration(study.eta_seconds)} left`;
    return `${Math.floor(study.progress * 100)}%${left}`;
  }
  if (study.reproduced == null) return study.error ?? "";
  return `This rerun's result ${study.reproduced ? "is the same as" : "differs from"} the first.`;
}

function title(study) {
  return `${heading(study.kind)}: ${study.dataset_name ?? "several datasets"}`;
}

function actions(study, onChange, onDelete) {
  const here = `v1/studies/${study.id}`;
  const link = (text, path) => h("a", { href: `${here}/${path}` }, text);
  const rerun = async () => {
    location.hash = `#/studies/${(await call("POST", `${here}/rerun`)).id}?follow`;
  };
  return h(
    "div",
    { class: "actions" },
    study.status === "succeeded" && [
      link("Report", "report"),
      study.dataset_id && link("Features", "features.csv"),
      link("Archive", "archive"),
    ],
    !study.done && action("Cancel", () => call("POST", `${here}/cancel`).then(onChange)),
    study.done && study.dataset_id && action("Rerun", rerun),
    action(
      "Delete",
      () => call("DELETE", here).then(onDelete),
      `Delete “${title(study)}” and its results for good?`,
    ),
  );
}

/** Rebuilds the row only when its status changes, so that it keeps the focus and a selection. */
function update(row, study, onChange, onDelete) {
  if (row.dataset.status !== study.status) {
    const hadFocus = row.contains(document.activeElement);
    row.dataset.status = study.status;
    const reference = `${moment(study.created_at)} · study ${study.external_id ?? study.id}`;
    const name = h("a", { href: `#/studies/${study.id}` }, title(study));
    fill(
      row,
      h("div", { class: "name" }, name, h("small", { class: "quiet" }, reference)),
      h(
        "div",
        { class: "state" },
        h("span", { class: `tag ${study.status}` }, study.status),
        study.status === "running" && h("progress", { max: 1, "aria-label": "Progress" }),
        h("small", { class: "quiet detail" }),
      ),
      actions(study, onChange, onDelete),
    );
    if (hadFocus) name.focus();
  }
  row.querySelector("progress")?.setAttribute("value", study.progress);
  const said = row.querySelector(".detail");
  if (said.textContent !== detail(study)) said.textContent = detail(study);
  return row;
}

export async function studiesView(token, signal, level = "h1") {
  const list = h("ul", { class: "rows" });
  const foot = h("div");
  const refresh = await poll(async () => {
    const { items, next_page_token: next } = await listPage("studies", token, signal);
    const rows = items.map((study) => {
      const id = `study-${study.id}`;
      const again = () => refresh();
      return update(list.children[id] ?? h("li", { id }), study, again, again);
    });
    const same = rows.length === list.children.length;
    if (!same || rows.some((row, at) => row !== list.children[at]) || !foot.firstChild) {
      fill(list, rows);
      fill(foot, !rows.length && h("p", {}, "No studies yet."), pager("studies", token, next));
    }
    return items.every((study) => study.done) ? IDLE_MS : BUSY_MS;
  }, signal);
  return h("section", { id: "studies" }, h(level, {}, "Studies"), list, foot);
}

/** One study. The report opens when a study that was being followed succeeds. */
export async function studyView(id, signal) {
  const name = h("h1");
  const row = h("li", { id: `study-${id}` });
  const note = h("p", { class: "quiet", role: "status" });
  const links = h("p", { class: "actions" });
  let following = location.hash.endsWith("?follow");
  // Or coming back from the report would open it again.
  history.replaceState(null, "", `#/studies/${id}`);
  const toList = () => location.replace("#/studies");
  const refresh = await poll(async () => {
    const study = await call("GET", `v1/studies/${encodeURIComponent(id)}`, { signal });
    if (!name.textContent) {
      name.textContent = title(study);
      const dataset = `#/datasets/${study.dataset_id}`;
      fill(links, study.dataset_id && h("a", { href: dataset }, "Another study of this dataset"));
    }
    update(row, study, () => refresh(), toList);
    note.textContent = study.done
      ? ""
      : "The report opens here when it is ready. The study goes on if you leave.";
    if (following && study.status === "succeeded") {
      location.assign(address(`v1/studies/${study.id}/report`));
    }
    following = !study.done;
    return study.done ? null : BUSY_MS;
  }, signal);
  return [name, h("ul", { class: "rows" }, row), note, links];
}
