// A step is the number of moves made. View 0 shows every card, and view k + 1 is seat k's.
const game = JSON.parse(byId("game").textContent);
const last = game.steps.length - 1;
const part = (number) => game.parts[number];
// The page stops at every step, and before a step whose move went past a showdown.
const stops = game.steps.flatMap((each, step) => [...(each.showdown ? [{ step, early: true }] : []), { step }]);
const stopAt = (step) => stops.findIndex((each) => each.step === step && !each.early);
let place = 0;
let view = 0;
let timer = null;

function withCards(number) {
  return { ...part(number), cards: part(number).cards.map(part) };
}

const linesAt = (step, seen) => game.logs[seen][step].map(part);

function decisionParts({ step, early }) {
  const decision = game.steps[step].decision;
  if (early) return [make("p", "faint", "The cards are dealt again.")];
  if (!decision) return [make("p", "faint", "There are no more moves.")];
  const name = game.names[decision.seat];
  // Another seat's move may be secret, and its note and its odds would give its cards away.
  if (view !== 0 && view !== decision.seat + 1) {
    return [make("p", "faint", `${name} is to move. Its own view and the full one show what it makes of this.`)];
  }
  const claim = linesAt(step + 1, view).filter((line) => !line.spoken).map(mark).find(Boolean);
  const parts = [make("p", "", `${name} plays `, make("b", "", decision.move))];
  if (claim) parts[0].append(make("span", claim, claim === "bluff" ? " (a bluff)" : " (true)"));
  if (decision.replaced) parts.push(make("p", "faint", "It gave no legal move, so this one was drawn at random."));
  if (decision.note) parts.push(make("div", "note", decision.note));
  for (const { failure, refusal, reply } of decision.requests) {
    if (failure) parts.push(make("p", "faint", `Its request failed: ${failure}`));
    if (!refusal) continue;
    parts.push(make("details", "", make("summary", "faint", "A refused reply"), make("div", "note", reply ?? ""), make("p", "faint", refusal)));
  }
  for (const opinion of decision.opinions) {
    parts.push(make("p", "faint", `Move probabilities of ${opinion.agent}`));
    parts.push(...opinion.moves.map(([move, probability]) => probabilityRow(move, probability, move === decision.move)));
  }
  return parts;
}

// What happened since the stop before.
function linesOf({ step, early }) {
  const split = game.steps[step].showdown?.[view].lines ?? 0;
  return early ? linesAt(step, view).slice(0, split) : linesAt(step, view).slice(split);
}

function showLog() {
  const items = document.createDocumentFragment();
  for (let at = 0; at <= place; at++) {
    for (const line of linesOf(stops[at])) {
      const item = items.appendChild(make("li", `${mark(line)} ${at === place ? "latest" : ""}`, line.text));
      item.onclick = () => jump(at);
    }
  }
  byId("log").replaceChildren(items);
  byId("log").scrollTop = byId("log").scrollHeight;
}

// The steps before a bluff, where the odds that led to it are on show.
const bluffs = [...game.steps.keys()].filter((at) => at < last && linesAt(at + 1, 0).some((line) => line.bluff));

function show() {
  const { step, early } = stops[place];
  const board = game.steps[step][early ? "showdown" : "boards"][view];
  drawTable({ seats: board.seats.map(withCards), middle: withCards(board.middle) }, game.names, game.agents);
  drawLatest(linesOf(stops[place]));
  byId("decision").replaceChildren(...decisionParts(stops[place]));
  const looks = game.steps[step].looks.map((number) => (early ? null : part(number)));
  if (game.looks) byId("looks").replaceChildren(...looksParts(game.looks, looks, game.names, view === 0));
  showLog();
  byId("slider").value = place;
  byId("count").textContent = `${step} of ${last} moves`;
  byId("play").textContent = timer ? "Pause" : "Play";
  const atEnd = place === stops.length - 1;
  const idle = { first: place === 0, back: place === 0, next: atEnd, last: atEnd, bluff: !bluffs.length };
  for (const [id, flag] of Object.entries(idle)) byId(id).setAttribute("aria-disabled", flag);
  [...byId("views").children].forEach((button, number) => button.setAttribute("aria-pressed", number === view));
}

function jump(to) {
  clearTimeout(timer);
  timer = null;
  place = Math.max(0, Math.min(stops.length - 1, to));
  show();
}

function look(to) {
  if (to <= game.names.length) view = to;
  show();
}

function playOn() {
  if (place === stops.length - 1) return jump(place);
  timer = setTimeout(() => playOn(place++), stops[place].early ? 3000 : 900);
  show();
}

const actions = {
  first: () => jump(0),
  back: () => jump(place - 1),
  next: () => jump(place + 1),
  last: () => jump(stops.length),
  bluff: () => bluffs.length && jump(bluffs.map(stopAt).find((at) => at > place) ?? stopAt(bluffs[0])),
  play: () => {
    if (timer) return jump(place);
    if (place === stops.length - 1) place = 0;
    playOn();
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
  const button = make("button", "", name);
  byId("views").appendChild(button).onclick = () => look(number);
});
byId("slider").max = stops.length - 1;
byId("slider").oninput = (event) => jump(Number(event.target.value));
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
show();
