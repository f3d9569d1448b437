import { call } from "./api.js";
import { datasetsView, datasetView } from "./datasets.js";
import { fill, h, showTrouble } from "./dom.js";
import { signInView } from "./sign-in.js";
import { studiesView, studyView } from "./studies.js";
import { forgetUpload, uploadView } from "./upload.js";

const main = document.querySelector("main");
let session = null;
let leaving = new AbortController();

async function view(signal) {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, id] = path.split("/");
  const query = new URLSearchParams(search);
  if (!session) return signInView(signedIn);
  if (section === "sign-in") return goOn(query.get("next"));
  if (section === "datasets") return id ? datasetView(id) : datasetsView(query.get("page"), show);
  if (section === "studies" && id) return studyView(id, signal);
  if (section === "studies" || session.read_only) return studiesView(query.get("page"), signal);
  return Promise.all([uploadView(), studiesView(null, signal, "h2")]);
}

/** Only to an address of our own API, whoever wrote the link. */
function goOn(next) {
  location.replace(/^v1(\/[\w-]+)+(\.\w+)?$/.test(next) ? next : "#/");
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  showTrouble(null);
  document.querySelector("nav").hidden = !session;
  document.body.classList.toggle("read-only", Boolean(session?.read_only));
  document.getElementById("lab").textContent = session ? `Lab: ${session.lab}` : "";
  const content = await view(signal).catch((error) => [
    h("h1", {}, "This cannot be shown"),
    h("p", { class: "refusal" }, error.message),
    h("a", { href: "#/studies" }, "All studies"),
  ]);
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1")?.textContent ?? ""} · vimstab`;
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

function signedIn(given) {
  session = given;
  show();
}

document.getElementById("sign-out").addEventListener("click", async () => {
  try {
    await call("DELETE", "v1/session");
  } catch (error) {
    if (error.status !== 401) return showTrouble(error.message);
  }
  forgetUpload();
  signedIn(null);
});
addEventListener("signedout", () => session && signedIn(null));
addEventListener("hashchange", () => {
  scrollTo(0, 0);
  show();
});
signedIn(await call("GET", "v1/session").catch(() => null));
