/** An element. Children that are strings become text, so users' words are never markup. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces the element's children. Those that are null, false or empty are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Number.POSITIVE_INFINITY).filter(Boolean));
  return element;
}

/** Shows a message in the element, or hides the element if there is none. */
export function say(element, message) {
  element.textContent = message ?? "";
  element.hidden = !message;
}

export function refusalBox() {
  return h("p", { class: "refusal", role: "alert", hidden: true });
}

export function showTrouble(message) {
  say(document.getElementById("trouble"), message);
}

/** A button for a change on the server. It cannot be pressed twice, and shows any refusal. */
export function action(text, work, question) {
  const button = h("button", { type: "button", class: "writes" }, text);
  button.addEventListener("click", async () => {
    if (button.ariaDisabled || (question && !confirm(question))) return;
    button.ariaDisabled = "true";
    try {
      await work();
      showTrouble(null);
    } catch (error) {
      showTrouble(error.message);
    }
    button.ariaDisabled = null;
  });
  return button;
}

/** Links through a paged list. The page is in the address, so Back and reload keep it. */
export function pager(route, token, nextToken) {
  return h(
    "p",
    { class: "actions" },
    token && h("a", { href: `#/${route}` }, "Newest"),
    nextToken && h("a", { href: `#/${route}?page=${nextToken}` }, "Older"),
  );
}
