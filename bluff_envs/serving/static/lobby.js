"use strict";
// The first page, and the way into a table. The part of the address after # is the table's id.
const PERSON = "human";
const KEPT_TABLES = 12;
const wanted = { game: null, variant: null, seats: [] };
const myTables = () => recall("localStorage", "tables", []);
const titleOf = (game, variant = game.variants[0]) => game.name + (variant === game.variants[0] ? "" : `: ${capital(variant)}`);

function sit(id, token, title, isNew = false) {
  held = { id, token };
  remember("sessionStorage", id, token);
  const others = myTables().filter((table) => table.token !== token);
  remember("localStorage", "tables", [{ id, token, title }, ...others].slice(0, KEPT_TABLES));
  if (location.hash !== `#${id}`) history.pushState(null, "", `#${id}`);
  notify("");
  listen(isNew);
}

function leave(error) {
  const id = location.hash.slice(1);
  if (error.status === 401 || error.status === 404) {
    const gone = (table) => (error.status === 404 ? table.id === id : table.token === held?.token);
    remember("localStorage", "tables", myTables().filter((table) => !gone(table)));
    remember("sessionStorage", id, null);
  }
  showScreen(null);
  complain(error);
}

function choose(game, variant, size) {
  const kept = (seat) => (seat === PERSON || game.agents.includes(seat) ? seat : game.agents[0]);
  const players = game.players.includes(size) ? size : game.default_players;
  const seats = Array.from({ length: players }, (_, number) => (number ? kept(wanted.seats[number]) : PERSON));
  Object.assign(wanted, { game, variant, seats });
  const chip = (text, on, ...choice) => {
    const node = button("", () => {
      const place = [node.parentNode, [...node.parentNode.children].indexOf(node)];
      choose(...choice);
      place[0].children[place[1]].focus();
    }, text);
    node.setAttribute("aria-pressed", on);
    return node;
  };
  const chips = (each) => each.variants.map((own) => chip(titleOf(each, own), each === game && own === variant, each, own, players));
  byId("games").replaceChildren(...catalogue.games.flatMap(chips));
  byId("sizes").replaceChildren(...game.players.map((count) => chip(count, count === players, game, variant, count)));
  byId("lineup").replaceChildren(ownSeat, ...seats.slice(1).map(seatChooser));
  showStart();
}

const ownName = Object.assign(make("input", ""), { type: "text", id: "name", maxLength: 24, placeholder: "your name, for friends" });
const ownSeat = make("label", "seat-row", make("span", "", "1: you"), ownName);

function seatChooser(seat, index) {
  const select = chooser([[PERSON, "a friend, by link"], ...wanted.game.agents.map((each) => [each, each])], seat);
  select.onchange = () => showStart((wanted.seats[index + 1] = select.value));
  return make("label", "seat-row", make("span", "", `${index + 2}`), select);
}

function showStart() {
  const rivals = [...new Set(wanted.seats.slice(1).map((seat) => (seat === PERSON ? "friends" : seat)))];
  byId("start").textContent = `Play ${titleOf(wanted.game, wanted.variant)} against ${rivals.join(", ")}`;
}

// Sends a form once, however often it is submitted.
function onSubmit(form, act) {
  let busy = false;
  byId(form).onsubmit = async (event) => {
    event.preventDefault();
    if (busy || held) return;
    busy = true;
    const slow = setTimeout(notify, 1500, "Compiling the game. This takes some seconds, the first time only.");
    await act().catch(complain);
    clearTimeout(slow);
    busy = false;
  };
}

function showLobby() {
  const [first] = catalogue.games;
  choose(first, first.variants[0], first.default_players);
  ownName.value = recall("localStorage", "name", "");
  byId("mine").hidden = !myTables().length;
  byId("my-tables").replaceChildren(...myTables().map(({ id, token, title }) => button("", () => sit(id, token, title), title)));
  onSubmit("lobby", async () => {
    const { game, variant, seats } = wanted;
    remember("localStorage", "name", ownName.value);
    const { id, token } = await ask("tables", { game: game.id, variant, seats, name: ownName.value });
    sit(id, token, tableTitle(game, variant, ownName.value || "Host"), true);
  });
  showScreen("lobby");
  byId("start").focus();
}

function tableTitle(game, variant, name) {
  const time = new Date().toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" });
  return `${titleOf(game, variant)}, ${time}, as ${name}`;
}

// A tab keeps its own seat. A new tab goes back to the browser's seat, or asks if there is a choice.
async function enter(id) {
  const known = myTables().filter((table) => table.id === id);
  const { game, options, seats, host } = await ask(`tables/${encodeURIComponent(id)}`);
  const title = (name) => tableTitle(gameOf(game), options.variant, name || "Guest");
  const free = seats.some(isOpen);
  const token = recall("sessionStorage", id, null) ?? (free || known.length > 1 ? null : known[0]?.token);
  wanted.game = gameOf(game);
  if (token) return sit(id, token, known.find((table) => table.token === token)?.title ?? title());
  byId("title").textContent = titleOf(wanted.game, options.variant);
  const full = "Every seat is taken. If one is yours, open this link in the browser that you played in, or ask the host to invite you again.";
  const invited = `${seats[host].name} invites you to a table of ${seats.length}.`;
  byId("door-text").textContent = free ? invited : known.length ? "This browser holds several seats here." : full;
  byId("return").replaceChildren(...known.map((own) => button("", () => sit(id, own.token, own.title), `Go back to ${own.title}`)));
  byId("newcomer").hidden = !free;
  onSubmit("door", async () => {
    const name = byId("guest-name").value;
    sit(id, (await ask(`tables/${id}/join`, { name })).token, title(name), !seats.some((seat) => seat.offered));
  });
  showScreen("door");
  byId("guest-name").focus();
}

byId("home").onclick = () => (location.hash = "");
byId("show-rules").onclick = () => showRules(state ? gameOf(state.game) : (wanted.game ?? catalogue.games[0]));
window.addEventListener("hashchange", () => location.reload());
ask("games")
  .then((answer) => {
    catalogue = answer;
    return location.hash.length > 1 ? enter(location.hash.slice(1)) : showLobby();
  })
  .catch(leave);
