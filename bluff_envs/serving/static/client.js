"use strict";
// Talking to the server, what the browser remembers, and the parts that every screen uses.
let catalogue = null;
let held = null; // the table's id and the seat's token, which never goes into the address

// A browser may refuse to store anything. Then the seat lasts as long as the page.
function recall(storage, key, otherwise) {
  try {
    return JSON.parse(window[storage].getItem(key)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

function remember(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // see above
  }
}

async function request(path, body, { token = held?.token, signal } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const posted = { method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
  const answer = await fetch(`api/${path}`, { signal, ...(body ? posted : { headers }) });
  if (answer.ok) return answer;
  const { error } = await answer.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? "The server is busy."), { status: answer.status });
}

// Each part of the page belongs to whatever claimed it last. `claim` returns a filter for promises: once the part has
// been claimed again, it passes on neither a result nor an error. So no late reply overwrites anything newer.
const claims = {};
function claim(part) {
  const own = (claims[part] = {});
  return (promise) => promise.finally(() => claims[part] === own || new Promise(() => {}));
}

// Fills an element with the parts that `work` makes, or with its error and a way to try again.
async function fill(id, work) {
  const current = claim(id);
  byId(id).replaceChildren(make("p", "", "Thinking\u2026"));
  const failed = (error) => [make("p", "failure", explain(error)), button("retry", () => fill(id, work), "Try again")];
  byId(id).replaceChildren(...(await current(work(current)).catch(failed)));
}

const ask = async (path, body, options) => (await request(path, body, options)).json();
const askTable = (path, body, options) => ask(`tables/${held.id}/${path}`, body, options);
const orGiveUp = () => ({ signal: AbortSignal.timeout(35000) });
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, Math.max(milliseconds, 0)));
const gameOf = (id) => catalogue.games.find((game) => game.id === id);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// An open dialog covers the page, so it has a notice of its own.
function notify(text) {
  byId("notice").textContent = text;
  byId("dialog-notice").textContent = byId("dialog").open ? text : "";
}

const explain = (error) => (error.status ? error.message : "The server cannot be reached. Try again in a moment.");
const complain = (error) => notify(explain(error));

function button(classes, onclick, ...children) {
  const node = make("button", classes, ...children);
  node.type = "button";
  node.onclick = (event) => Promise.resolve(onclick(event)).catch(complain);
  return node;
}

function chooser(options, value) {
  const node = make("select", "", ...options.map(([key, text]) => new Option(text, key)));
  node.value = value;
  return node;
}

function showScreen(id) {
  for (const each of ["lobby", "door", "waiting", "game"]) byId(each).hidden = each !== id;
  byId("show-seats").hidden = byId("keys").hidden = id !== "game";
  byId("home").hidden = id === "lobby";
}

function showDialog(title, ...children) {
  claim("dialog-body");
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...children);
  if (!byId("dialog").open) byId("dialog").showModal();
}

// The rules are wrapped for a terminal. Paragraphs flow here, and each indented entry keeps a line of its own.
function showRules(game) {
  const flowing = (text) => text.replace(/\n(?! {2}\S|\d\. )\s*/g, " ").replace(/^ +/gm, "").replace(/(\S) {2,}/g, "$1: ");
  showDialog("Rules", ...game.page_rules.trim().split(/\n\s*\n/).map((text) => make("p", "rule", flowing(text))));
}

// An error is about the last thing that the player did, so it goes when they do the next.
document.addEventListener("click", (event) => event.target.closest("button") && notify(""), true);
byId("dialog").addEventListener("click", (event) => event.target === byId("dialog") && byId("dialog").close()); // beside it
