"use strict";
// A step is the number of moves made. View 0 shows every card, and view k + 1 is seat k's.
// Text from the game goes into the page only as text nodes.
const game = JSON.parse(document.getElementById("game").textContent);
const last = game.steps.length - 1;
const part = (number) => game.parts[number];
const byId = (id) => document.getElementById(id);
let step = 0;
let view = 0;
let timer = null;

function make(tag, classes, ...children) {
  const node = document.createElement(tag);
  node.className = classes;
  node.append(...children);
  return node;
}

function emblem(corners) {
  const space = "http://www.w3.org/2000/svg";
  const picture = document.createElementNS(space, "svg");
  picture.setAttribute("viewBox", "0 0 10 10");
  picture.appendChild(document.createElementNS(space, "polygon")).setAttribute("points", corners.join(" "));
  return picture;
}

function card(face) {
  const node = make("div", `card ${face.state}`, face.label);
  if (face.state === "hidden") node.title = "a hidden card";
  if (face.state === "lost") node.prepend(make("small", "", "lost "));
  if (face.state === "up") {
    node.style.backgroundColor = face.colour;
    if (face.emblem.length) node.prepend(emblem(face.emblem));
    else node.classList.add("plain");
  }
  return node;
}

function tokens([kind, count, text]) {
  const pieces = Array.from({ length: Math.min(count, 12) }, () => make("i", `token ${kind}`));
  return make("span", "", ...pieces, make("span", "amount", text));
}

function seat(place, number) {
  const agent = make("div", "agent", game.agents[number]);
  agent.title = game.agents[number];
  const node = make(
    "div",
    "seat",
    make("div", "name", make("b", "", game.names[number]), make("span", "badge", place.badge)),
    agent,
    make("div", place.cards.length > 2 ? "hand many" : "hand", ...place.cards.map(part).map(card)),
    make("div", "tokens", ...place.tokens.map(tokens)),
    make("div", "remarks", place.remarks.join(", ")),
  );
  node.id = `seat-${number}`;
  node.dataset.badge = place.badge;
  return node;
}

function showTable() {
  const board = game.steps[step].boards[view];
  const seats = board.seats.map(part).map(seat);
  const middle = part(board.middle);
  const above = Math.ceil(seats.length / 2);
  byId("title").textContent = middle.title;
  byId("above").replaceChildren(...seats.slice(0, above));
  byId("below").replaceChildren(...seats.slice(above));
  byId("middle").replaceChildren(
    ...middle.cards.map(part).map((face) => make("figure", "", card(face), make("figcaption", "", face.caption))),
    make(
      "div",
      "words",
      ...[...middle.facts, middle.standing].map((text) => make("p", "", text)),
      make("p", "status", middle.status),
      ...middle.reminders.map((text) => make("p", "faint", text)),
    ),
  );
}

function chanceRow(move, chance, played) {
  const bar = make("div", "bar");
  bar.style.width = `${100 * chance}%`;
  const percent = make("span", "percent", `${(100 * chance).toFixed(1)}%`);
  return make("div", played ? "chance played" : "chance", make("span", "move", move), make("div", "", bar), percent);
}

const mark = (line) => ({ true: "bluff", false: "truth" })[line.bluff] ?? "";
const linesAt = (at, seen) => game.logs[seen][at].map(part);

function decisionParts() {
  const decision = game.steps[step].decision;
  if (!decision) return [make("p", "faint", "There are no more moves.")];
  const name = game.names[decision.seat];
  // Another seat's move may be secret, and its note and its odds would give its cards away.
  if (view !== 0 && view !== decision.seat + 1) {
    return [make("p", "faint", `${name} is to move. Its own view and the full one show what it makes of this.`)];
  }
  const claim = linesAt(step + 1, view).map(mark).find(Boolean);
  const parts = [make("p", "", `${name} plays `, make("b", "", decision.move))];
  if (claim) parts[0].append(make("span", claim, claim === "bluff" ? " (a bluff)" : " (true)"));
  if (decision.replaced) parts.push(make("p", "faint", "Its own reply was illegal, so this move was drawn at random."));
  if (decision.note) parts.push(make("div", "note", decision.note));
  for (const opinion of decision.opinions) {
    parts.push(make("p", "faint", `Move probabilities of ${opinion.agent}`));
    parts.push(...opinion.moves.map(([move, chance]) => chanceRow(move, chance, move === decision.move)));
  }
  return parts;
}

function showLog() {
  const items = document.createDocumentFragment();
  for (let at = 0; at <= step; at++) {
    for (const line of linesAt(at, view)) {
      const item = items.appendChild(make("li", `${mark(line)} ${at === step ? "latest" : ""}`, line.text));
      item.onclick = () => jump(at);
    }
  }
  byId("log").replaceChildren(items);
  byId("log").scrollTop = byId("log").scrollHeight;
}

// The step before the next bluff, where the odds that led to it are on show. Undefined if there is none.
const bluffs = [...game.steps.keys()].filter((at) => at < last && linesAt(at + 1, 0).some((line) => line.bluff));
const nextBluff = () => bluffs.find((at) => at > step) ?? bluffs[0];

function show() {
  showTable();
  byId("decision").replaceChildren(...decisionParts());
  showLog();
  byId("slider").value = step;
  byId("count").textContent = `${step} of ${last} moves`;
  byId("play").textContent = timer ? "Pause" : "Play";
  const idle = { first: step === 0, back: step === 0, next: step === last, last: step === last, bluff: !bluffs.length };
  for (const [id, flag] of Object.entries(idle)) byId(id).setAttribute("aria-disabled", flag);
  [...byId("views").children].forEach((button, number) => button.setAttribute("aria-pressed", number === view));
}

function jump(to) {
  clearInterval(timer);
  timer = null;
  step = Math.max(0, Math.min(last, to));
  show();
}

function look(to) {
  if (to <= game.names.length) view = to;
  show();
}

const actions = {
  first: () => jump(0),
  back: () => jump(step - 1),
  next: () => jump(step + 1),
  last: () => jump(last),
  bluff: () => {
    if (!bluffs.length) return;
    view = 0;
    jump(nextBluff());
  },
  play: () => {
    if (timer) return jump(step);
    if (step === last) step = 0;
    timer = setInterval(() => (++step >= last ? jump(last) : show()), 900);
    show();
  },
};
const keys = {
  home: actions.first,
  arrowleft: actions.back,
  arrowright: actions.next,
  end: actions.last,
  b: actions.bluff,
  p: actions.play,
  a: () => look(0),
  v: () => look((view + 1) % (game.names.length + 1)),
  ...game.names.map((_, number) => () => look(number + 1)),
};

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
["Every card", ...game.names].forEach((name, number) => {
  byId("views").appendChild(make("button", "", name)).onclick = () => look(number);
});
byId("slider").max = last;
byId("slider").oninput = (event) => jump(Number(event.target.value));
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
show();
