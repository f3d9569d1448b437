import { h } from "./dom.js";
import { roleMenu, roleTitle } from "./roles.js";
import { counted, firstFew, withFieldTitles } from "./words.js";

function outcome({ task, classes, reading, n_events }) {
  if (task === "regression") return `${reading.label}: a number`;
  if (task === "survival") {
    return `${reading.label}: a follow-up time, with ${counted(n_events, "event")} in ${reading.event}`;
  }
  const sizes = Object.entries(classes).map(([name, count]) => `${name} (${count})`);
  return `${reading.label}: ${sizes.length} classes, ${firstFew(sizes)}`;
}

function leftOut({ left_out_samples: samples = [], columns = [] }) {
  const ofSamples = samples.map(
    (one) => `${counted(one.count, "sample")}, ${one.reason}: ${firstFew(one.samples, one.count)}`,
  );
  const ofColumns = columns
    .filter((column) => column.role === "left_out")
    .map(({ name, reason }) => (reason ? `${name} (${reason})` : name));
  return [...ofSamples, firstFew(ofColumns)].filter(Boolean).map((line) => h("div", {}, line));
}

function facts(dataset) {
  const { reading, n_groups, n_missing, n_categorical } = dataset;
  const features = [
    dataset.n_features.toLocaleString("en"),
    n_categorical && `${n_categorical.toLocaleString("en")} categorical`,
    n_missing && counted(n_missing, "empty cell"),
  ];
  const gone = leftOut(reading);
  const rows = {
    Samples: dataset.n_samples.toLocaleString("en"),
    Features: features.filter(Boolean).join(" · "),
    Label: outcome(dataset),
    Subjects: n_groups
      ? `${n_groups.toLocaleString("en")}, by ${reading.group}`
      : "No column names them",
    "Adjusted for":
      firstFew(reading.covariates ?? []) ||
      "Nothing. Without a batch or the like, an audit cannot check the study's design.",
    "Left out": gone.length ? gone : "Nothing",
  };
  const pairs = Object.entries(rows).map(([name, it]) => [h("dt", {}, name), h("dd", {}, it)]);
  return h("dl", { class: "summary" }, pairs);
}

function columnList(columns, onRole) {
  const item = (column) =>
    h(
      "li",
      {},
      h(
        "span",
        { class: "name" },
        column.name,
        h(
          "small",
          { class: "quiet" },
          `In the ${column.source}`,
          column.reason && `: ${column.reason}`,
        ),
      ),
      onRole ? roleMenu(column, onRole) : h("span", {}, roleTitle(column)),
    );
  return h("ul", { class: "rows columns" }, columns.map(item));
}

/** How a file was read. With `onRole`, each column's role can be changed. */
export function readingView(dataset, onRole) {
  const columns = dataset.reading.columns ?? [];
  const features = columns.filter((column) => column.role === "feature");
  const others = columns.filter((column) => column.role !== "feature");
  const some = features.length < dataset.n_features ? `The first ${features.length} ` : "The ";
  return [
    h("h2", {}, "How the file was read"),
    facts(dataset),
    dataset.warnings.map((warning) =>
      h("p", { class: "warning" }, withFieldTitles(warning.message)),
    ),
    others.length > 0 && [h("h3", {}, "Columns and their roles"), columnList(others, onRole)],
    features.length > 0 &&
      h("details", {}, h("summary", {}, `${some}features`), columnList(features, onRole)),
  ];
}
