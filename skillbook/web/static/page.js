// Shortcuts and small comforts. Every page and form works without them.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const entries = all("[data-entry]");
const currentEntry = () => document.activeElement.closest("[data-entry]");

// The token must not stay in the history. A notice does, so that a reload keeps its Undo.
function dropFromAddress(name) {
  const address = new URL(location);
  address.searchParams.delete(name);
  history.replaceState(history.state, "", address);
}

function showLocalTimes() {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of all("time")) time.textContent = format.format(new Date(time.dateTime));
}

function focusEntry(entry) {
  entry?.focus({ preventScroll: true });
  entry?.scrollIntoView({ block: entry.offsetHeight > innerHeight / 2 ? "start" : "nearest" });
}

// After a verdict, the entry that has moved up into its place is next.
function resumePlace() {
  const [, number] = location.hash.match(/^#entry-(\d+)$/) ?? [];
  if (number) focusEntry(entries[number - 1] ?? entries.at(-1));
}

function wireNotice() {
  const text = one("#notice");
  if (!text) return;
  // On a phone it stays at the top, so entries must scroll to below it.
  const notice = one(".notice");
  if (getComputedStyle(notice).position === "sticky") {
    document.documentElement.style.scrollPaddingTop = `${notice.offsetHeight + 12}px`;
  }
  one("[data-close]").addEventListener("click", () => {
    notice.remove();
    dropFromAddress("notice");
  });
  // Screen readers announce a live region when it changes, and not when it loads.
  setTimeout(() => text.append(" "), 300);
}

// Without this script they are popovers, which let clicks and Tab through to the page beneath.
function wireDialogs() {
  for (const button of all("[popovertarget]")) {
    const dialog = button.popoverTargetElement;
    button.addEventListener("click", (event) => {
      event.preventDefault();
      dialog.open ? dialog.close() : dialog.showModal();
    });
  }
  for (const dialog of all("dialog")) {
    const isOutside = ({ target, clientX: x, clientY: y }) => {
      const box = dialog.getBoundingClientRect();
      return target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom);
    };
    let beganOutside = false; // A selection may be dragged out of the dialog.
    dialog.addEventListener("pointerdown", (event) => (beganOutside = isOutside(event)));
    dialog.addEventListener("click", (event) => beganOutside && isOutside(event) && dialog.close());
    dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Tab") return;
      const controls = [...dialog.querySelectorAll("button, input:not([type=hidden])")];
      const next = controls.indexOf(document.activeElement) + (event.shiftKey ? -1 : 1);
      event.preventDefault();
      controls.at(next % controls.length).focus();
    });
  }
}

// A verdict's key acts only on the entry that has the focus.
function controlFor(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const entry = currentEntry();
  return (entry && one(selector, entry)) ?? all(selector).find((c) => !c.closest("[data-entry]"));
}

function wireShortcuts() {
  const enabled = one("#use-keys");
  const apply = () => document.body.classList.toggle("no-keys", !enabled.checked);
  enabled.checked = !localStorage.getItem("no-keys");
  enabled.addEventListener("change", () => {
    localStorage.setItem("no-keys", enabled.checked ? "" : "1");
    apply();
  });
  apply();

  let going = false;
  addEventListener("keydown", (event) => {
    const typing = event.target.closest("input, textarea, select") || one("dialog[open]");
    const chord = event.metaKey || (event.ctrlKey !== event.altKey); // AltGr is both, and types.
    if (!enabled.checked || typing || chord || event.key.length > 1) return;
    const afterG = going;
    going = event.key === "g";
    if (afterG) {
      one(`[data-go="${CSS.escape(event.key)}"]`)?.click();
    } else if (event.key === "j" || event.key === "k") {
      const at = entries.indexOf(currentEntry());
      focusEntry(entries[at < 0 ? 0 : at + (event.key === "j" ? 1 : -1)]);
    } else if (!event.repeat) {
      const control = event.key === "?" ? one("#show-keys") : controlFor(event.key);
      if (!control) return;
      event.preventDefault();
      control.matches("input") ? control.select() : control.click();
    }
  });
}

function wireForms() {
  // The second half of a double click lands on whatever the first half has uncovered.
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  });
  addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
    if (document.body.matches(".busy") && event.target.method === "post") event.preventDefault();
    document.body.classList.add("busy");
  });
  addEventListener("pageshow", () => document.body.classList.remove("busy"));
  // A choice by pointer applies at once. Arrow keys also change a select, so they wait for Enter.
  for (const select of all(".filters select")) {
    let pointed = false;
    select.addEventListener("pointerdown", () => (pointed = true));
    select.addEventListener("blur", () => (pointed = false));
    select.addEventListener("change", () => pointed && select.form.requestSubmit());
  }
}

// After Back or a reload, a browser would put old text into a form with the newest version, and
// saving would pass for an edit of that. So the typed fields and their version are kept together.
function keepDraft(form) {
  const fields = [...form.querySelectorAll("textarea, select, input:not([type=hidden])")];
  const stored = new Map(fields.map((field) => [field, field.value.trim()]));
  const typed = () => fields.filter((field) => field.value.trim() !== stored.get(field));
  const { version } = form.elements;
  if (!history.state) history.replaceState(`draft-${Math.random()}`, ""); // Names this visit.
  const key = history.state;
  const draft = JSON.parse(sessionStorage.getItem(key));
  for (const field of fields) field.value = draft?.typed[field.name] ?? field.value;
  const restored = typed().some((field) => field.name !== "reason");
  if (restored) version.value = draft.version;
  addEventListener("pagehide", () => {
    const values = Object.fromEntries(typed().map((field) => [field.name, field.value]));
    sessionStorage.setItem(key, JSON.stringify({ version: version.value, typed: values }));
  });
  return restored;
}

function wireEditor() {
  const form = one(".editor");
  if (!form) return;
  let unsaved = keepDraft(form) || "unsaved" in form.dataset;
  form.addEventListener("input", () => (unsaved = true));
  one("[data-cancel]").addEventListener("click", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    if ("overwrites" in form.dataset) {
      // Only its button overwrites someone's change, since a key may be pressed out of habit.
      if (event.ctrlKey || event.metaKey || event.target.matches("input")) event.preventDefault();
    } else if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  // Posting to a server that has stopped or restarted would swap the text for an error page.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (document.body.matches(".busy")) return;
    document.body.classList.add("busy");
    const answer = await fetch("/static/icon.svg", { cache: "no-store" }).catch(() => null);
    unsaved = !answer?.ok;
    one("#offline").hidden = !unsaved;
    unsaved ? document.body.classList.remove("busy") : form.submit();
  });
}

dropFromAddress("token");
showLocalTimes();
wireNotice();
wireDialogs();
wireShortcuts();
wireForms();
wireEditor();
resumePlace();
