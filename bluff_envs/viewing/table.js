"use strict";
// Drawing a table, for the replay page and the page to play on. A board is what `frames.py` makes.
// Text from a game goes into the page only as text nodes.
const byId = (id) => document.getElementById(id);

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
    else node.classList.add(face.label.length > 4 ? "word" : "plain");
  }
  return node;
}

function tokens([kind, count, text]) {
  const pieces = Array.from({ length: Math.min(count, 12) }, () => {
    const piece = make("i", "token");
    piece.dataset.kind = kind;
    return piece;
  });
  return make("span", "", ...pieces, make("span", "amount", text));
}

function seatBox(place, name, label) {
  const agent = make("div", "agent", label);
  agent.title = label;
  const node = make(
    "div",
    "seat",
    make("div", "name", make("b", "", name), make("span", "badge", place.badge)),
    agent,
    make("div", place.cards.length > 2 ? "hand many" : "hand", ...place.cards.map(card)),
    make("div", "tokens", ...place.tokens.map(tokens)),
    make("div", "remarks", place.remarks.join(", ")),
  );
  node.dataset.badge = place.badge;
  return node;
}

// The seats go clockwise. With `own`, that seat is alone at the bottom.
function drawTable(board, names, labels, own = null) {
  const seats = board.seats.map((place, number) => seatBox(place, names[number], labels[number]));
  seats.forEach((node, number) => (node.id = `seat-${number}`));
  const order = own === null ? seats : [...seats.slice(own + 1), ...seats.slice(0, own + 1)];
  const above = own === null ? Math.ceil(seats.length / 2) : seats.length - 1;
  const { middle } = board;
  if (own !== null) seats[own].classList.add("own");
  byId("title").textContent = middle.title;
  byId("above").replaceChildren(...order.slice(0, above));
  byId("below").replaceChildren(...order.slice(above));
  byId("middle").replaceChildren(...middleParts(middle));
}

function middleParts(middle) {
  return [
    ...middle.cards.map((face) => make("figure", "", card(face), make("figcaption", "", face.caption))),
    make(
      "div",
      "words",
      ...[...middle.facts, middle.standing].map((text) => make("p", "", text)),
      ...middle.outcome.map((text) => make("p", "outcome", text)),
      make("p", "status", middle.status),
      ...middle.reminders.map((text) => make("p", "faint", text)),
    ),
  ];
}

const mark = (line) => (line.spoken ? "spoken" : ({ true: "bluff", false: "truth" }[line.bluff] ?? ""));

// What just happened, beside the table.
function drawLatest(lines) {
  byId("latest").replaceChildren(...lines.map((line) => make("span", mark(line), `${line.text} `)));
  const box = byId("latest");
  while (box.scrollHeight > box.clientHeight && box.children.length > 1) box.firstChild.remove(); // the log has them
}

const percent = (share, places = 0) => `${(100 * share).toFixed(places)}%`;

function probabilityRow(move, probability, played, ...more) {
  const bar = make("div", "bar");
  bar.style.width = percent(probability, 1);
  const cells = [make("span", "move", move), make("div", "", bar), make("span", "percent", percent(probability, 1))];
  return make("div", played ? "probability played" : "probability", ...cells, ...more);
}

// How each hand looked to the table, as `looks.py` gives it. The truth is secret, so it is marked only if `revealed`.
function looksParts({ subject, statements, models }, looks, names, revealed) {
  const cell = (look, at) => {
    if (!look) return make("td", "faint", "-");
    const probability = look.probabilities[at];
    const node = make("td", "", make("span", revealed && look.truth[at] ? "so" : "", percent(probability)));
    node.style.backgroundColor = `rgb(61 106 166 / ${probability})`;
    return node;
  };
  const head = make("tr", "", ...[subject, ...statements].map((text) => make("th", "faint", text)));
  const rows = looks.map((look, seat) => make("tr", "", make("th", "", names[seat]), ...statements.map((_, at) => cell(look, at))));
  const known = [...new Set(models)].filter(Boolean);
  const seatsOf = (model) => names.filter((_, seat) => models[seat] === model).join(", ");
  const note = [
    "From the public moves alone, if each seat plays like an agent:",
    `${known.map((model) => `${seatsOf(model)} like ${model}`).join("; ")}.`,
    models.includes(null) ? "The other seats' play is not known." : "",
    revealed ? "A gold frame marks what was true." : "",
  ];
  return [make("h2", "", "How each hand looked to the table"), make("table", "", head, ...rows), make("p", "faint", note.join(" "))];
}
