// The sign-in form, which replaces any view while the server asks for a token.
import { card, note, problemBlock } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { labelled } from "./inputs.js";
import { loadStored, store } from "./storage.js";
import { redraw } from "./routes.js";

export function signInView() {
  const wasRefused = loadStored("token") != null;
  store("token", null);
  const token = el("input", {
    type: "password",
    name: "token",
    required: true,
    autofocus: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
    title: "One word of ASCII characters",
  });
  const lasting = el("input", { type: "checkbox" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    store("token", token.value.trim(), lasting.checked);
    redraw();
  };
  return el(
    "form",
    { class: "sign-in", onsubmit },
    card(
      null,
      el("h1", { tabindex: -1 }, "Sign in"),
      note("This server needs an access token. Whoever runs it can give you one."),
      wasRefused && problemBlock({ title: "The server did not accept that token" }),
      labelled("Token", token),
      el("label", { class: "tick-box" }, lasting, "Remember it on this device"),
      el("button", { class: "primary" }, "Sign in"),
    ),
  );
}
