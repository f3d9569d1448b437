import { h } from "./dom.js";

const TITLES = {
  label: "Label: what is predicted",
  event: "Event: did the time end in it?",
  identifier: "Sample identifier",
  group: "Subject: keep its samples together",
  adjusted: "Covariate: adjust for it",
  other: "Describes samples: do not adjust",
  feature: "Feature",
  left_out: "Left out",
};
const ADJUSTED = ["technical", "demographic", "asked"];
/** The upload's option that gives one column each role. */
const SINGLE = { label: "label", event: "event", identifier: "id_column", group: "group" };
const LISTS = { left_out: "ignore", feature: "keep" };

function roleOf(column) {
  return ADJUSTED.includes(column.role) ? "adjusted" : column.role;
}

export function roleTitle(column) {
  return TITLES[roleOf(column)] ?? column.role;
}

/** A sheet's column cannot be a feature, and a file's is one unless it has another role. */
export function roleMenu(column, onChange) {
  const present = roleOf(column);
  const barred = column.source === "sheet" ? "feature" : "other";
  return h(
    "select",
    {
      "aria-label": `Role of ${column.name}`,
      onchange: (event) => {
        event.stopPropagation();
        onChange(column, event.target.value);
      },
    },
    Object.entries(TITLES)
      .filter(([role]) => role === present || role !== barred)
      .map(([value, title]) => h("option", { value, selected: value === present }, title)),
  );
}

/** Sets the upload's options so that the column leaves its role and takes this one. */
export function giveRole(fields, reading, column, role) {
  const { name } = column;
  const present = roleOf(column);
  const changed = (names, add) => [...names.filter((one) => one !== name), ...(add ? [name] : [])];
  for (const [its, option] of Object.entries(SINGLE)) {
    if (its === role) fields[option].value = name;
    // Left empty, the same subject column would be found again.
    else if (its === present) fields[option].value = its === "group" ? "none" : undefined;
  }
  for (const [its, option] of Object.entries(LISTS)) {
    fields[option].value = changed(fields[option].value ?? [], its === role);
  }
  // A list that is given replaces the automatic choice, so it must be whole.
  if (present === "adjusted" || role === "adjusted" || role === "other") {
    const names = changed(reading.covariates ?? [], role === "adjusted");
    fields.covariates.value = names.length ? names : ["none"];
  }
}
