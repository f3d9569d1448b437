import { call } from "./api.js";
import { fill, h, refusalBox, say } from "./dom.js";
import { Field, isScalar } from "./fields.js";
import { heading } from "./words.js";

/** The kinds that answer a biologist's questions. The others study the forest itself. */
const QUESTIONS = {
  audit: "Audit: which features can be trusted?",
  replication: "Replication: will the list come back in new samples?",
  validation: "Validation: does it hold in a second cohort?",
  panel: "Panel: what are the fewest features that predict?",
};
const SECOND_COHORT = {
  validation_dataset_id: { title: "Second dataset", help: "One that your lab has stored." },
  cohort: { title: "Or a column that names cohorts", help: "Each is left out in turn." },
};

/** Chooses a kind of study, and starts it through `submit`, which takes its spec. */
export class StartForm {
  #schemas;
  #dataset;
  #fields = {};
  #kind = h("select", { id: "kind", onchange: () => this.#showKind() });
  #about = h("small", { class: "quiet" });
  #settings = h("div");
  #refusal = refusalBox();
  #button = h("button", { class: "primary" });

  constructor(schemas, submit) {
    this.#schemas = Object.fromEntries(schemas.map((one) => [one.properties.kind.const, one]));
    const onsubmit = (event) => {
      event.preventDefault();
      if (!this.#button.ariaDisabled) this.#start(submit);
    };
    this.element = h(
      "form",
      { class: "start writes", hidden: true, onsubmit },
      h("div", { class: "field" }, h("label", { for: "kind" }, "Study"), this.#kind, this.#about),
      this.#settings,
      this.#refusal,
      this.#button,
    );
  }

  withdraw() {
    this.element.hidden = true;
  }

  offer(dataset) {
    this.#dataset = dataset;
    if (this.#kind.length === 0) {
      const option = (kind) => new Option(QUESTIONS[kind] ?? heading(kind), kind);
      const kinds = Object.keys(this.#schemas).filter(
        (k) => k !== "replicates" || dataset.simulation,
      );
      const others = kinds.filter((kind) => !(kind in QUESTIONS));
      const asked = Object.keys(QUESTIONS).filter((kind) => kinds.includes(kind));
      const group = h("optgroup", { label: "How steady is the forest?" }, others.map(option));
      fill(this.#kind, asked.map(option), group);
      this.#showKind();
    }
    this.#offerCohorts();
    say(this.#refusal, null);
    this.element.hidden = false;
  }

  #showKind() {
    const kind = this.#kind.value;
    const { description, properties } = this.#schemas[kind];
    const entries = Object.entries(properties)
      .filter(([name, schema]) => isScalar(schema) && !["kind", "dataset_id"].includes(name))
      .map(([name, schema]) => [name, new Field(name, schema, SECOND_COHORT[name])]);
    this.#fields = Object.fromEntries(entries);
    const group = (needed) => {
      const chosen = entries.filter(([name]) => name in SECOND_COHORT === needed);
      return h("div", { class: "fields" }, ...chosen.map(([, field]) => field.element));
    };
    fill(this.#settings, group(true), h("details", {}, h("summary", {}, "Settings"), group(false)));
    this.#about.textContent = description.split("\n")[0];
    this.#button.textContent = kind === "audit" ? "Start the audit" : "Start the study";
    say(this.#refusal, null);
    this.#offerCohorts();
  }

  async #offerCohorts() {
    const { cohort, validation_dataset_id: second } = this.#fields;
    const roles = ["technical", "demographic", "asked", "other"];
    const columns = (this.#dataset.reading.columns ?? []).filter((one) => roles.includes(one.role));
    cohort?.offer(
      columns.map((column) => column.name),
      "None",
    );
    if (!second) return;
    try {
      const { items } = await call("GET", "v1/datasets?page_size=1000");
      const others = items.filter((one) => one.id !== this.#dataset.id);
      second.offer(
        others.map((one) => [one.id, `${one.name} (${one.n_samples} samples)`]),
        "None",
      );
    } catch (error) {
      second.refuse(error.message);
    }
  }

  async #start(submit) {
    const values = Object.entries(this.#fields).map(([name, field]) => [name, field.value]);
    const text = this.#button.textContent;
    Object.assign(this.#button, { ariaDisabled: "true", textContent: "Starting…" });
    try {
      const study = await submit({ ...Object.fromEntries(values), kind: this.#kind.value });
      location.hash = `#/studies/${study.id}?follow`;
    } catch (error) {
      say(this.#refusal, error.message);
    }
    Object.assign(this.#button, { ariaDisabled: null, textContent: text });
  }
}
