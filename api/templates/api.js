// Not location.href, which may hold a password: fetch refuses such an address.
const HOME = location.origin + location.pathname;

/** The server's problem document, or its silence. */
export class Refusal extends Error {
  constructor({ detail, status, option, choices }) {
    super(detail);
    Object.assign(this, { status, option, choices });
  }
}

export function address(path) {
  return new URL(path, HOME).href;
}

/** `body` is a form, or else is sent as JSON. */
export async function call(method, path, { body, key, signal } = {}) {
  // Tells the server not to make the browser ask for a password.
  const headers = { "X-Requested-With": "fetch" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const isJson = body && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  const request = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(address(path), request).catch((error) => {
    if (signal?.aborted) throw error;
    const files = body instanceof FormData ? " If you changed a file, choose it again." : "";
    throw new Refusal({ detail: `The server did not answer.${files}` });
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401 && path !== "v1/session") dispatchEvent(new Event("signedout"));
  // A proxy in front of the server may answer with a page of its own.
  const fallback = { detail: `The server answered ${response.status} ${response.statusText}.` };
  throw new Refusal({ ...(await response.json().catch(() => fallback)), status: response.status });
}

export function listPage(what, token, signal) {
  const query = token ? `?page_token=${encodeURIComponent(token)}` : "";
  return call("GET", `v1/${what}${query}`, { signal });
}

let openApi;

/** The schemas of a route's body, one for each alternative. The forms are made from them. */
export async function bodySchemas(path) {
  openApi ??= await call("GET", "openapi.json");
  const resolve = (schema) =>
    schema.$ref ? openApi.components.schemas[schema.$ref.split("/").at(-1)] : schema;
  const [{ schema }] = Object.values(openApi.paths[path].post.requestBody.content);
  return (schema.anyOf ?? [schema]).map(resolve);
}
