import { bodySchemas, call } from "./api.js";
import { action, fill, h, refusalBox, say } from "./dom.js";
import { acceptDrops, addRemoveButton, Field } from "./fields.js";
import { readingView } from "./reading.js";
import { giveRole } from "./roles.js";
import { StartForm } from "./start.js";
import { withFieldTitles } from "./words.js";

const WORDING = {
  file: { title: "Data file", help: "Drop it here: a table, a workbook or a genomics format." },
  samples: {
    title: "Sample sheet, if you have one",
    help: "A row for each sample: its label, batch, age and so on.",
  },
  label: { title: "Label", help: "The column to predict, such as the diagnosis." },
};

/** Reads the files in dry runs, each time that an option changes. Only starting stores them. */
class UploadForm {
  #fields = {};
  #reading = new AbortController();
  #status = h("p", { class: "quiet", role: "status" });
  #refusal = refusalBox();
  /** The label, and each option that a refusal has asked for. */
  #asked = h("div", { class: "fields" });
  #preview = h("section", { id: "reading" });
  #start;

  constructor(schema, kinds) {
    for (const [name, its] of Object.entries(schema.properties)) {
      this.#fields[name] = new Field(name, its, WORDING[name]);
    }
    const { file, samples, label, ...rest } = this.#fields;
    for (const field of [file, samples]) acceptDrops(field);
    for (const field of Object.values(this.#fields)) if (field.isFile) addRemoveButton(field);
    this.#asked.append(label.element);
    const store = action("Store without starting a study", async () => {
      const { id } = await call("POST", "v1/datasets", { body: this.#body() });
      forgetUpload();
      location.hash = `#/datasets/${id}`;
    });
    store.classList.add("plain", "beside");
    this.#start = new StartForm(kinds, (spec) => this.#submit(spec));
    this.#start.element.append(store);
    const options = Object.values(rest).map((field) => field.element);
    this.details = h(
      "div",
      { class: "chosen", hidden: true },
      this.#asked,
      h("details", {}, h("summary", {}, "More options"), h("div", { class: "fields" }, options)),
      this.#status,
      this.#refusal,
      this.#preview,
    );
    this.element = h(
      "section",
      { id: "upload" },
      h("h1", {}, "Which of your features can be trusted?"),
      h("p", { class: "quiet" }, "Nothing is stored until you start the study."),
      h(
        "div",
        { onchange: () => this.#read() },
        h("div", { class: "fields" }, file.element, samples.element),
        this.details,
      ),
      this.#start.element,
    );
  }

  #body() {
    const body = new FormData();
    for (const [name, field] of Object.entries(this.#fields)) {
      for (const value of [field.value ?? []].flat()) body.append(name, value);
    }
    return body;
  }

  async #read() {
    this.#reading.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    this.details.hidden = !this.#fields.file.value;
    this.#start.withdraw();
    if (this.details.hidden) return;
    this.#status.textContent = "Reading the file…";
    this.#preview.ariaBusy = "true";
    const body = this.#body();
    const answer = await call("POST", "v1/datasets?dry_run=true", { body, signal }).catch((e) => e);
    if (signal.aborted) return;
    this.#status.textContent = "";
    this.#preview.ariaBusy = null;
    say(this.#refusal, null);
    for (const field of Object.values(this.#fields)) field.refuse(null);
    if (answer instanceof Error) this.#refuse(answer);
    else this.#show(answer);
  }

  #refuse({ message, option, choices }) {
    fill(this.#preview);
    const field = this.#fields[option];
    if (choices?.length) field?.offerNames(choices, "Choose…");
    if (option === "label" && !field.value && choices?.length) {
      const sheet = this.#fields.samples.value ? "" : ", or add the sample sheet that holds it";
      this.#status.textContent = `Choose the label${sheet}.`;
    } else if (field) {
      if (field.element.closest("details")) this.#asked.append(field.element);
      field.refuse(message);
      field.element.scrollIntoView({ block: "nearest" });
    } else {
      say(this.#refusal, withFieldTitles(message));
    }
  }

  #show(dataset) {
    const { reading } = dataset;
    const { label } = this.#fields;
    const names = (reading.columns ?? []).map((column) => column.name);
    label.offerNames([...new Set([...label.choices, ...names])], "Automatic");
    const focused = this.#preview.contains(document.activeElement) && document.activeElement;
    const onRole = (column, role) => {
      giveRole(this.#fields, reading, column, role);
      this.#read();
    };
    fill(this.#preview, readingView(dataset, onRole));
    // The menus are new, and a keyboard must not lose its place among them.
    const menus = [...this.#preview.querySelectorAll("select")];
    const same = focused && menus.find((menu) => menu.ariaLabel === focused.ariaLabel);
    if (same) {
      same.closest("details")?.setAttribute("open", "");
      same.focus();
    }
    this.#start.offer(dataset);
  }

  async #submit(spec) {
    const { id } = await call("POST", "v1/datasets", { body: this.#body() });
    try {
      const study = await call("POST", "v1/studies", { body: { ...spec, dataset_id: id } });
      forgetUpload();
      return study;
    } catch (error) {
      // The files are still in the form, and the next try would store a second copy.
      await call("DELETE", `v1/datasets/${id}`).catch(() => null);
      throw error;
    }
  }
}

/** Kept while the user looks at other pages, so that coming back loses nothing. */
let form;

export function forgetUpload() {
  form = undefined;
}

export async function uploadView() {
  const [schema] = await bodySchemas("/v1/datasets");
  form ??= new UploadForm(schema, await bodySchemas("/v1/studies"));
  return form.element;
}
