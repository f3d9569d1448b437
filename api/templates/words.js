export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A field's or a kind's name, as a heading has it. */
export function heading(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** The server names an option as `label_case`, where the page shows “Label case”. */
export function withFieldTitles(text) {
  return text?.replace(/`([a-z_]+)`/g, (_, name) => `“${heading(name)}”`);
}

export function firstFew(names, total = names.length, most = 8) {
  const shown = names.slice(0, most);
  const more = total - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more.toLocaleString("en")} more` : "");
}

export function moment(iso) {
  return new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
