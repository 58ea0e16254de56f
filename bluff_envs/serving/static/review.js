"use strict";
// What the agent thinks: a hint during the game, and the review at its end.
const HINTED_MOVES = 6;

function hintParts(hint, played) {
  const best = Math.max(...hint.moves.map(([, , wins]) => wins));
  const listed = hint.moves.filter(([move, , wins], rank) => rank < HINTED_MOVES || wins === best || move === played);
  const rows = listed.map(([move, probability, wins, error]) => {
    const rate = make("span", "percent", percent(wins, 1));
    rate.title = `give or take ${percent(error, 1)}`;
    return probabilityRow(move, probability, move === played, rate);
  });
  const head = make("div", "probability faint", ...["move", "", "plays", "wins"].map((x, at) => make("span", at ? "percent" : "", x)));
  const beliefs = hint.beliefs.map(([subject, probabilities]) => {
    const shown = probabilities.filter(([, probability]) => probability >= 0.005 || probabilities.length === 1);
    const chips = shown.map(([text, probability]) => make("span", "belief", `${text} `, make("b", "", percent(probability))));
    return make("p", "beliefs", `${subject} `, ...chips);
  });
  const note = `This is what ${hint.agent} makes of what you can see, if everyone plays as it does. Win rates are estimates.`;
  return [...(rows.length ? [head, ...rows] : []), ...beliefs, make("p", "faint", note)];
}

// A small table, with the player's own seat first.
function boardParts({ seats, middle }) {
  const boxes = seats.map((place, number) => seatBox(place, state.seats[number].name, ""));
  const table = make("div", "row", ...boxes.slice(state.seat), ...boxes.slice(0, state.seat));
  return [make("div", "recalled", table, make("div", "middle", ...middleParts(middle)))];
}

async function download(route, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request(`tables/${held.id}/${route}`)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function bluffParts(ending, names) {
  const standIns = ending.stand_ins.map((each) => [`${each.agent}, playing for ${names[each.seat]},`, each.claims, each.bluffs]);
  const players = [...names.map((name, seat) => [name, ending.claims[seat], ending.bluffs.filter(([who]) => who === seat)]), ...standIns];
  if (!players.some(([, made]) => made)) return [];
  const rows = players.map(([name, made, bluffs]) => {
    const count = `${bluffs.length} of ${made} claim${made === 1 ? "" : "s"}`;
    const summary = [make("b", "", name), made ? ` bluffed in ${count}` : " made no claim"];
    if (!bluffs.length) return make("p", "", ...summary);
    const items = bluffs.map(([, when, text]) => make("li", "", make("span", "faint", `${when} `), text));
    const details = make("details", "", make("summary", "", ...summary), make("ul", "", ...items));
    details.open = ending.bluffs.length <= 12;
    return details;
  });
  const meaning = ending.bluff ? [make("p", "faint", `A bluff is ${ending.bluff}.`)] : [];
  return [make("div", "bluffs", make("h2", "", "Who bluffed"), ...rows, ...meaning)];
}

// A slider goes through the positions before each move.
function readingParts({ looks }, names) {
  if (!looks) return [];
  const slider = Object.assign(make("input", ""), { type: "range", max: looks.moves.length - 1, ariaLabel: "Moves made" });
  const [title, table, note, latest] = ["div", "div", "div", "p"].map((tag) => make(tag, ""));
  const go = (at) => {
    slider.value = at;
    const move = looks.moves[slider.value];
    looksParts(looks, move.seats, names, true).forEach((node, place) => [title, table, note][place].replaceChildren(node));
    latest.replaceChildren(make("span", "faint", `${move.stage} `), move.latest.join(" "));
  };
  slider.oninput = () => go(slider.value);
  go(0);
  const step = (text, by) => button("", () => go(Number(slider.value) + by), text);
  return [make("div", "looks", title, make("div", "steps", step("Back", -1), slider, step("Next", 1)), table, latest, note)];
}

function reviewParts({ review, agent, looks }, names) {
  if (!review.length) return [];
  const rows = review.map(({ at, stage, moves: [own, best] }) => {
    const cell = ([move, probability]) => make("span", "", `${move} `, make("span", "faint", percent(probability)));
    const look = () => {
      showDialog(capital(stage) || "Your move");
      fill("dialog-body", async () => {
        const hint = await askTable(`hint?at=${at}`);
        const seen = looks ? [make("div", "looks", ...looksParts(looks, looks.moves[at].seats, names, true))] : [];
        return [...boardParts(hint.board), ...hintParts(hint, own[0]), ...seen];
      });
    };
    const theirs = own[0] === best[0] ? make("span", "truth", "the same") : cell(best);
    return button(own[1] < 0.05 ? "decision unusual" : "decision", look, make("span", "faint", stage), cell(own), theirs);
  });
  const same = review.filter(({ moves }) => moves[0][0] === moves[1][0]).length;
  const head = make("div", "decision faint", ...["", "you played", `${agent} prefers`].map((x) => make("span", "", x)));
  const note = `You made its likeliest move in ${same} of ${review.length} decisions. Each figure is how often it plays that move. Pick a row to see the table at that move.`;
  return [make("div", "review", make("h2", "", "Your moves"), make("p", "faint", note), head, ...rows)];
}

function endingParts(ending, names) {
  const downloads = make(
    "div",
    "chips",
    button("", () => download("replay-page", "replay.html"), "Download the replay page"),
    button("", () => download("replay", "game.jsonl"), "Download the replay file"),
  );
  const whyOut = ending.why_out.length ? [make("p", "why-out", ending.why_out.join(" "))] : [];
  return [...whyOut, downloads, ...readingParts(ending, names), ...bluffParts(ending, names), ...reviewParts(ending, names)];
}
