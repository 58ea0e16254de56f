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

async function request(path, body, signal) {
  const headers = held ? { Authorization: `Bearer ${held.token}` } : {};
  const posted = { method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
  const answer = await fetch(`api/${path}`, { signal, ...(body ? posted : { headers }) });
  if (answer.ok) return answer;
  const { error } = await answer.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? "The server is busy."), { status: answer.status });
}

const ask = async (path, body, signal) => (await request(path, body, signal)).json();
const askTable = (path, body, signal) => ask(`tables/${held.id}/${path}`, body, signal);
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, Math.max(milliseconds, 0)));
const gameOf = (id) => catalogue.games.find((game) => game.id === id);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

function complain(error) {
  notify(error.status ? error.message : "The server cannot be reached. Try again in a moment.");
}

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
  byId("dialog-title").textContent = title;
  byId("dialog-body").replaceChildren(...children);
  if (!byId("dialog").open) byId("dialog").showModal();
}

// The rules are wrapped for a terminal. Paragraphs flow here, and each indented entry keeps a line of its own.
function showRules(game) {
  const flowing = (text) => text.replace(/\n(?! {2}\S|\d\. )\s*/g, " ").replace(/^ +/gm, "").replace(/(\S) {2,}/g, "$1: ");
  showDialog("Rules", ...game.rules.trim().split(/\n\s*\n/).map((text) => make("p", "rule", flowing(text))));
}
