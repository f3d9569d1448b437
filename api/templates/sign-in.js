import { call } from "./api.js";
import { h, refusalBox, say } from "./dom.js";

const UNKNOWN = "That key is unknown or revoked. Copy it again, or ask for a new one.";

export function signInView(onSignedIn) {
  const refusal = refusalBox();
  const input = h("input", {
    id: "key",
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  async function onsubmit(event) {
    event.preventDefault();
    const key = input.value.trim();
    // A header cannot carry other characters, and no key has them.
    if (!/^[!-~]+$/.test(key)) return say(refusal, UNKNOWN);
    try {
      onSignedIn(await call("POST", "v1/session", { key }));
    } catch (error) {
      say(refusal, error.status === 401 ? UNKNOWN : error.message);
    }
  }
  return h(
    "form",
    { class: "sign-in", onsubmit },
    h("h1", {}, "Sign in"),
    h("div", { class: "field" }, h("label", { for: "key" }, "Your lab's key"), input),
    refusal,
    h("button", { class: "primary" }, "Sign in"),
    h(
      "p",
      { class: "quiet" },
      "Whoever runs this server can give you a key. If that is you, it is in the file ",
      h("code", {}, "api-key"),
      " in the data folder, which is ",
      h("code", {}, "vimstab-data"),
      " unless you chose another.",
    ),
  );
}
