import { fill, h, refusalBox, say } from "./dom.js";
import { heading, withFieldTitles } from "./words.js";

let count = 0;

/** The schema's alternative that is not null. */
function shapeOf(schema) {
  return schema.anyOf?.find((one) => one.type !== "null") ?? schema;
}

export function isFile(schema) {
  const shape = shapeOf(schema);
  return shape.format === "binary" || "contentMediaType" in shape;
}

export function isScalar(schema) {
  return ["string", "integer", "number"].includes(shapeOf(schema).type);
}

/** One option of a request, with room for the refusal that it would settle. */
export class Field {
  #shape;
  #id = `field-${++count}`;
  #refusal = refusalBox();

  constructor(name, schema, { title = heading(name), help = schema.description } = {}) {
    this.#shape = shapeOf(schema);
    this.isList = this.#shape.type === "array";
    this.isFile = isFile(schema);
    const isNumber = ["integer", "number"].includes(this.#shape.type);
    const type = this.isFile ? "file" : isNumber ? "number" : "text";
    this.control = this.isList
      ? this.#control("textarea", { rows: 1, placeholder: "One on each line" })
      : this.#control("input", { type, step: isNumber && "any", placeholder: schema.default });
    this.element = h(
      "div",
      { class: "field", "data-name": name },
      h("label", { for: this.#id }, title),
      this.control,
      h("small", { id: `${this.#id}-help`, class: "quiet" }, withFieldTitles(help)),
      this.#refusal,
    );
    if (this.#shape.enum) this.offer(this.#shape.enum);
  }

  #control(tag, attributes, ...children) {
    const own = { id: this.#id, "aria-describedby": `${this.#id}-help` };
    return h(tag, { ...own, ...attributes }, ...children);
  }

  /** Undefined where the user has said nothing. */
  get value() {
    if (this.isFile) return this.control.files[0];
    const text = this.control.value;
    if (!text.trim()) return undefined;
    if (this.isList) return text.split("\n").filter((line) => line.trim());
    return this.control.type === "number" ? Number(text) : text;
  }

  set value(value) {
    if (value && this.control.options && !this.choices.includes(value)) {
      this.control.add(new Option(value));
    }
    this.control.value = this.isList ? (value ?? []).join("\n") : (value ?? "");
  }

  get choices() {
    return [...(this.control.options ?? [])].map((option) => option.value).filter(Boolean);
  }

  /** Turns the field into a menu. `choices` are values, or pairs of a value and its text. */
  offer(choices, blank = "Automatic") {
    if (this.isList || this.isFile) return;
    const { value } = this;
    if (!this.control.options) this.#replaceControl("select");
    const option = (choice) =>
      Array.isArray(choice) ? new Option(choice[1], choice[0]) : new Option(choice, choice);
    fill(this.control, new Option(blank, ""), choices.map(option));
    this.value = value;
  }

  /** A menu of names found in a file, which may lack the one that is wanted. */
  offerNames(names, blank) {
    this.offer(names, blank);
    if (!this.control.options || this.#shape.enum) return;
    const another = new Option("Another name…", "");
    this.control.add(another);
    this.control.onchange = (event) => {
      if (!another.selected) return;
      event.stopPropagation();
      this.#replaceControl("input");
      this.control.focus();
    };
  }

  #replaceControl(tag) {
    const control = this.#control(tag, {});
    this.control.replaceWith(control);
    this.control = control;
  }

  refuse(message) {
    say(this.#refusal, withFieldTitles(message));
    this.control.ariaInvalid = message ? "true" : null;
  }
}

/** A file field that takes a file dropped anywhere on it. */
export function acceptDrops(field) {
  const { element, control } = field;
  element.classList.add("drop");
  element.addEventListener("dragover", (event) => {
    event.preventDefault();
    element.classList.add("over");
  });
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", (event) => {
    event.preventDefault();
    element.classList.remove("over");
    const { files } = event.dataTransfer;
    if (files.length !== 1) return field.refuse("Drop one file here.");
    control.files = files;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  });
}

/** A file field's button that empties it, which browsers do not offer. */
export function addRemoveButton({ element, control }) {
  function onclick() {
    control.value = "";
    control.dispatchEvent(new Event("change", { bubbles: true }));
    control.focus();
  }
  const button = h("button", { type: "button", class: "plain", hidden: true, onclick }, "Remove");
  control.after(button);
  element.addEventListener("change", () => {
    button.hidden = control.files.length === 0;
  });
}
