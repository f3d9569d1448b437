import { bodySchemas, call, listPage } from "./api.js";
import { action, h, pager } from "./dom.js";
import { readingView } from "./reading.js";
import { StartForm } from "./start.js";
import { counted, moment } from "./words.js";

function row(dataset, onDelete) {
  const { id, name } = dataset;
  const size = `${counted(dataset.n_samples, "sample")}, ${counted(dataset.n_features, "feature")}`;
  const remove = () =>
    call("DELETE", `v1/datasets/${id}`).then(onDelete, (error) => {
      throw error.status === 409 ? new Error(`Studies use “${name}”. Delete them first.`) : error;
    });
  return h(
    "li",
    { id: `dataset-${id}` },
    h(
      "div",
      { class: "name" },
      h("a", { href: `#/datasets/${id}` }, name),
      h("small", { class: "quiet" }, moment(dataset.created_at)),
    ),
    h("div", {}, size),
    h(
      "div",
      { class: "actions" },
      h("a", { href: `#/datasets/${id}`, class: "writes" }, "Use again"),
      h("a", { href: `v1/datasets/${id}/file` }, "File"),
      action("Delete", remove, `Delete “${name}” for good?`),
    ),
  );
}

export async function datasetsView(token, onDelete) {
  const { items, next_page_token: next } = await listPage("datasets", token);
  const rows = items.map((dataset) => row(dataset, onDelete));
  return [
    h("h1", {}, "Datasets"),
    rows.length ? h("ul", { class: "rows" }, rows) : h("p", {}, "No datasets yet."),
    pager("datasets", token, next),
  ];
}

export async function datasetView(id) {
  const dataset = await call("GET", `v1/datasets/${encodeURIComponent(id)}`);
  const start = new StartForm(await bodySchemas("/v1/studies"), (spec) =>
    call("POST", "v1/studies", { body: { ...spec, dataset_id: dataset.id } }),
  );
  start.offer(dataset);
  return [h("h1", { class: "name" }, dataset.name), readingView(dataset), start.element];
}
