const BUSY_MS = 1000;
const IDLE_MS = 5000;

// Not location.href, which may hold the key: fetch refuses such an address.
const home = location.origin + location.pathname;
const byId = (id) => document.getElementById(id);
const pageTokens = [];
let nextToken = null;
let timer;

function remaining(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function detail(study) {
  if (study.status !== "running") return study.error ?? "";
  const share = `${Math.floor(study.progress * 100)}%`;
  return study.eta_seconds == null ? share : `${share}, about ${remaining(study.eta_seconds)} left`;
}

// Users' words go in through textContent alone, and only when changed, to keep a selection.
function fill(row, study) {
  const part = (selector) => row.querySelector(selector);
  const texts = {
    time: new Date(study.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    ".dataset": study.dataset_name ?? study.dataset_id ?? "Several datasets",
    ".reference": study.external_id ?? study.id,
    ".kind": study.spec.kind.replaceAll("_", " "),
    ".status": study.status,
    ".detail": detail(study),
  };
  for (const [selector, text] of Object.entries(texts)) {
    if (part(selector).textContent !== text) part(selector).textContent = text;
  }
  part(".status").className = `status tag ${study.status}`;
  part("progress").hidden = study.status !== "running";
  part("progress").value = study.progress;
  part(".links").hidden = study.status !== "succeeded";
  for (const link of row.querySelectorAll("a")) {
    link.href = `v1/studies/${encodeURIComponent(study.id)}/${link.dataset.path}`;
  }
  return row;
}

function show(page) {
  const body = byId("studies").tBodies[0];
  const rows = page.items.map((study) => {
    const id = `study-${study.id}`;
    const row = byId(id) ?? byId("study").content.firstElementChild.cloneNode(true);
    row.id = id;
    return fill(row, study);
  });
  if (rows.length !== body.rows.length || rows.some((row, at) => row !== body.rows[at])) {
    body.replaceChildren(...rows);
  }
  nextToken = page.next_page_token;
  byId("studies").hidden = rows.length === 0;
  byId("empty").hidden = rows.length > 0 || pageTokens.length > 0;
  byId("older").hidden = !nextToken;
  byId("newer").hidden = pageTokens.length === 0;
}

async function refresh() {
  const token = pageTokens.at(-1);
  const url = new URL("v1/studies", home);
  if (token) url.searchParams.set("page_token", token);
  let delay = IDLE_MS;
  try {
    const response = await fetch(url);
    const page = await response.json();
    if (!response.ok) throw new Error(page.detail);
    if (token !== pageTokens.at(-1)) return; // The reader has turned the page meanwhile.
    show(page);
    byId("trouble").hidden = true;
    if (page.items.some((study) => !study.done)) delay = BUSY_MS;
  } catch (error) {
    byId("trouble").textContent = `This list may be out of date: ${error.message}`;
    byId("trouble").hidden = false;
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, delay);
}

byId("older").addEventListener("click", () => {
  if (nextToken !== pageTokens.at(-1)) pageTokens.push(nextToken);
  refresh();
});
byId("newer").addEventListener("click", () => {
  pageTokens.pop();
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
