"use strict";
// The first page, and the way into a table. The address ends in #ID for a table, or #ID/CODE for an invitation.
const PERSON = "human";
const KEPT_TABLES = 12;
const wanted = { game: null, variant: null, seats: [] };
const picks = []; // by seat, all that the person has picked for it, the latest first
const myTables = () => recall("localStorage", "tables", []);
const forgetTables = (isGone) => remember("localStorage", "tables", myTables().filter((table) => !isGone(table)));
const titleOf = (game, variant = game.variants[0]) => game.name + (variant === game.variants[0] ? "" : `: ${capital(variant)}`);

function sit(id, token, title, isNew = false) {
  remember("sessionStorage", id, token);
  const others = myTables().filter((table) => table.token !== token);
  remember("localStorage", "tables", [{ id, token, title }, ...others].slice(0, KEPT_TABLES));
  if (held) return; // the player has gone to another table while this answer was on its way
  held = { id, token };
  history[location.hash.length > 1 ? "replaceState" : "pushState"](null, "", `#${id}`);
  notify("");
  listen(isNew);
}

function leave(error) {
  const [id] = location.hash.slice(1).split("/");
  if (error.status === 401 || error.status === 404) {
    forgetTables((table) => (error.status === 404 ? table.id === id : table.token === held?.token));
    remember("sessionStorage", id, null);
  }
  frames = [];
  Object.keys(claims).forEach(claim);
  byId("dialog").close();
  showScreen(null);
  complain(error);
}

function choose(game, variant, size) {
  const picked = (number) => picks[number]?.find((seat) => seat === PERSON || game.agents.includes(seat)) ?? game.agents[0];
  const players = game.players.includes(size) ? size : game.default_players;
  const seats = Array.from({ length: players }, (_, number) => (number ? picked(number) : PERSON));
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
  select.onchange = () => {
    wanted.seats[index + 1] = select.value;
    (picks[index + 1] ??= []).unshift(select.value);
    showStart();
  };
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
    const slow = setTimeout(() => held || notify("Compiling the game. This takes some seconds, the first time only."), 1500);
    await act().catch(complain);
    clearTimeout(slow);
    busy = false;
  };
}

function tableSummary({ seats, seat, number, started, to_act: due }) {
  const others = seats.filter((_, at) => at !== seat).map((each) => (each.person || each.free ? each.name : each.agent));
  const turn = due === seat ? "your move" : `${seats[due]?.name} to move`;
  return `Against ${[...new Set(others)].join(", ")}. Game ${number}: ${!started ? "waiting for friends" : due === null ? "over" : turn}.`;
}

function tableButton({ id, token, title }) {
  const summary = make("small", "faint", "\u00a0");
  const node = button("", () => sit(id, token, title), title, summary);
  const drop = () => {
    forgetTables((table) => table.token === token);
    node.remove();
    byId("mine").hidden = !myTables().length;
  };
  ask(`tables/${id}`, null, { token }).then(
    (table) => (table.seat === null ? drop() : (summary.textContent = tableSummary(table))),
    (error) => error.status === 404 && drop(),
  );
  return node;
}

function showLobby() {
  const [first] = catalogue.games;
  choose(first, first.variants[0], first.default_players);
  ownName.value = recall("localStorage", "name", "");
  byId("talk").checked = recall("localStorage", "talk", false);
  byId("mine").hidden = !myTables().length;
  byId("my-tables").replaceChildren(...myTables().map(tableButton));
  onSubmit("lobby", async () => {
    const { game, variant, seats } = wanted;
    remember("localStorage", "name", ownName.value);
    remember("localStorage", "talk", byId("talk").checked);
    const { id, token } = await ask("tables", { game: game.id, variant, seats, name: ownName.value, talk: byId("talk").checked });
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
async function enter(id, invitation) {
  const known = myTables().filter((table) => table.id === id);
  const query = invitation ? `?${new URLSearchParams({ invitation })}` : "";
  const { game, options, seats, host, started, open_seat: open } = await ask(`tables/${encodeURIComponent(id)}${query}`);
  const title = (name) => tableTitle(gameOf(game), options.variant, name || "Guest");
  const seat = seats[open];
  const own = recall("sessionStorage", id, null) ?? (seat || known.length > 1 ? null : known[0]?.token);
  wanted.game = gameOf(game);
  if (own && !(invitation && seat)) return sit(id, own, known.find((table) => table.token === own)?.title ?? title());
  byId("title").textContent = titleOf(wanted.game, options.variant);
  const full = `${invitation ? "This invitation has ended" : "Every seat is taken"}. Ask the host for an invitation to your seat: it is under Seats. While the host is away, any player can make one.`;
  const invited = seat?.person ? `This invitation is for the seat of ${seat.name}.` : `${seats[host].name} invites you to a table of ${seats.length}.`;
  byId("door-text").textContent = seat ? invited : known.length ? "This browser holds several seats here." : full;
  byId("return").replaceChildren(...known.map((each) => button("", () => sit(id, each.token, each.title), `Go back to ${each.title}`)));
  byId("newcomer").hidden = !seat;
  if (seat?.person) byId("guest-name").placeholder = seat.name;
  onSubmit("door", async () => {
    const name = byId("guest-name").value;
    const { token } = await ask(`tables/${id}/join`, { name, invitation });
    sit(id, token, title(name || (seat.person && seat.name)), !started);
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
    return location.hash.length > 1 ? enter(...location.hash.slice(1).split("/")) : showLobby();
  })
  .catch(leave);
