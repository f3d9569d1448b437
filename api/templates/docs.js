const url = new URL("openapi.json", location.origin + location.pathname).href;
const spec = await (await fetch(url)).json();

// Swagger UI fills each field of a form with a made-up value, or a menu's first entry, unless the
// field has an example. An upload would then carry options that nobody chose.
const form = spec.paths["/v1/datasets"].post.requestBody.content["multipart/form-data"].schema;
const { properties } = spec.components.schemas[form.$ref.split("/").at(-1)];
for (const [name, { anyOf, ...field }] of Object.entries(properties)) {
  const shape = { ...anyOf?.find((one) => one.type !== "null"), ...field };
  const blank = shape.type === "array" ? [] : "";
  properties[name] = { ...shape, default: blank, examples: [blank] };
}

function withoutBlanks(request) {
  if (request.body instanceof FormData) {
    const given = [...request.body].filter(([, value]) => value !== "");
    request.body = new FormData();
    for (const [name, value] of given) request.body.append(name, value);
  }
  return request;
}

globalThis.SwaggerUIBundle({
  spec: { servers: [{ url: new URL(".", url).href.slice(0, -1) }], ...spec },
  dom_id: "#api",
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  requestInterceptor: withoutBlanks,
  validatorUrl: null,
});
