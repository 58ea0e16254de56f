"use strict";
// One seat at a table. The server's agents do not wait, so the frames of their moves queue here, and are shown in turn.
const DOUBLE_CLICK = 350; // milliseconds after a move in which no other is taken
let state = null; // the server's latest word
let frames = [];
let shown = null; // the board on the screen
let settled = ""; // the position whose moves, or ending, are on the screen
let pause = null; // ends the wait before the next frame
let hurrying = false;
let movedAt = 0;
let seatsShown = "";

const names = () => state.seats.map((seat) => seat.name);
const position = () => `${state.number}.${state.at}.${Boolean(state.moves)}.${state.over}`;

function drawBoard(board) {
  shown = board;
  drawTable(board, names(), state.seats.map(seatLabel), state.seat);
}

function addToLog(lines) {
  for (const item of byId("log").querySelectorAll(".latest")) item.classList.remove("latest");
  byId("log").append(...lines.map((line) => make("li", `latest ${mark(line)}`, line.text)));
  byId("log").scrollTop = byId("log").scrollHeight;
}

function showFrame(frame) {
  const lines = frame.lines.map((text) => ({ text }));
  if (frame.fresh) byId("log").replaceChildren();
  drawBoard(frame.board);
  addToLog(lines);
  if (frame.fresh) addToLog([]);
  if (lines.length || frame.fresh) drawLatest(lines.length ? lines.slice(frame.fresh ? -2 : 0) : [{ text: "The cards are dealt." }]);
}

// Long enough to read what has just appeared.
function readingTime(frame) {
  if (hurrying) return 0;
  const letters = frame.fresh ? 30 : frame.lines.join("").length;
  const time = frame.board.middle.outcome.length ? 5000 : Math.min(250 + 24 * letters, 2600);
  return time * Number(byId("pace").value);
}

async function playFrames() {
  if (pause) return;
  while (frames.length) {
    const frame = frames.shift();
    showFrame(frame);
    if (!frames.length || !readingTime(frame)) continue;
    clearTurn(frame.board.middle.status);
    byId("hurry").hidden = false;
    await new Promise((wake) => setTimeout((pause = wake), readingTime(frame)));
    pause = null;
  }
  hurrying &&= Boolean(state.more);
  await settle().catch((error) => {
    settled = "";
    if (error.status !== 409) complain(error);
  });
}

function hurry() {
  hurrying = Boolean(pause);
  pause?.();
}

function clearTurn(text) {
  settled = "";
  hotkeys = {};
  byId("moves").replaceChildren();
  byId("question").textContent = text;
  byId("turn").classList.remove("due");
  byId("hint").hidden = byId("ending").hidden = byId("hurry").hidden = byId("show-hint").hidden = true;
}

// With no frame left to show: offer the moves, the ending, or what to do about a seat that holds the game up.
async function settle() {
  const here = position();
  if (state.over) showReady();
  if (settled === here && (state.moves || state.over)) return;
  clearTurn(shown.middle.status);
  settled = here;
  byId("score").textContent = state.seats.map((seat) => `${seat.name}\u00a0${seat.wins}`).join(", ");
  document.title = `${state.moves ? "Your move: " : ""}${gameOf(state.game).name}`;
  if (state.over) return showEnd(here);
  if (!state.moves) return showHoldUp();
  const { moves, number, at } = state;
  const offer = (bluffs) => {
    if (settled !== here) return;
    showMoves(moves, bluffs, (move) => play(move, number, at));
    byId("turn").classList.add("due");
    byId("show-hint").hidden = false;
    byId("turn").scrollIntoView({ block: "nearest" });
  };
  const marks = askTable("bluffs").catch(() => ({}));
  await sleep(movedAt + DOUBLE_CLICK - Date.now());
  if (!(await Promise.race([marks, sleep(1500)]))) offer({}); // the first time, the server may be compiling
  offer(await marks);
}

function showHoldUp() {
  const due = shown.seats.findIndex((seat) => seat.badge === "to move");
  const seat = state.seats[state.seats[state.seat].agent ? state.seat : due];
  if (!seat || !(seat.missing || (seat.person && (seat.agent ? seat === state.seats[state.seat] : seat.away)))) return;
  const text = make("span", "who", `${capital(seat.name)}: ${seatLabel(seat)}.`);
  byId("moves").append(make("div", "seat-row", text, ...handOverControls(state, state.seats.indexOf(seat))));
}

function showReady() {
  const those = (test) => state.seats.filter(test).map((seat) => seat.name).join(" and ");
  const [ready, awaited] = [those((seat) => seat.ready), those((seat) => !(seat.ready || seat.agent || seat.away))];
  const text = state.seats[state.seat].ready ? `Waiting for ${awaited}.` : `${capital(ready)} asked for a rematch.`;
  if (byId("ready")) byId("ready").textContent = ready ? text : "";
}

async function showEnd(here) {
  const { number } = state;
  const again = button("primary", () => askTable("rematch", { number }), "Rematch");
  again.id = "rematch";
  await sleep(movedAt + DOUBLE_CLICK - Date.now());
  if (settled !== here) return;
  const ready = Object.assign(make("p", "faint"), { id: "ready" });
  byId("moves").replaceChildren(make("div", "seat-row", make("span", "who", `Games won: ${byId("score").textContent}`, ready), again));
  showReady();
  const ending = await askTable("ending");
  if (settled !== here) return;
  drawBoard(ending.board);
  byId("log").replaceChildren();
  addToLog(ending.log);
  addToLog([]);
  showEnding(ending, names());
}

async function play(move, number, at) {
  const from = { ...state };
  movedAt = Date.now();
  clearTurn("");
  notify("");
  try {
    receive(await askTable("move", { move, number, at }), from);
  } catch (error) {
    complain(error);
    playFrames();
  }
}

// A move's answer and the standing request may both bring the same frames. Only the first is taken.
function receive(news, from) {
  if (state && (state.number !== from?.number || state.at !== from.at)) return;
  state = news;
  showScreen(state.started ? "game" : "waiting");
  if (seatsShown !== JSON.stringify([state.seats, state.started])) {
    seatsShown = JSON.stringify([state.seats, state.started]);
    if (!state.started) byId("waiting-seats").replaceChildren(...seatParts(state));
    if (byId("dialog").open && byId("dialog-title").textContent === "Seats") showSeats();
    if (shown) drawBoard(shown);
  }
  if (!state.started) return void (byId("title").textContent = gameOf(state.game).name);
  if (state.frames[0]?.fresh) frames = [];
  frames.push(...state.frames);
  playFrames();
}

// With `fromTheStart`, the moves that came before the seat's first are played out too.
async function listen(fromTheStart) {
  for (let failures = 0; ; ) {
    const from = state && { ...state };
    const known = !from ? (fromTheStart ? { number: 0 } : {}) : { number: from.started ? from.number : 0, at: from.at ?? 0 };
    if (from && !from.more && !failures) known.stamp = from.stamp;
    try {
      receive(await askTable(`state?${new URLSearchParams(known)}`, null, AbortSignal.timeout(35000)), from);
      if (failures) notify("");
      failures = 0;
      await sleep(40);
    } catch (error) {
      if (error.status === 401 || error.status === 404) return leave(error);
      notify(error.status ? error.message : "The connection is lost. Trying again\u2026");
      await sleep(Math.min(500 * ++failures, 3000));
    }
  }
}

async function showHint() {
  if (byId("show-hint").hidden) return;
  const here = settled;
  const beside = matchMedia("(min-width: 961px)").matches;
  const show = (title, ...parts) => {
    if (!beside) return showDialog(title, ...parts);
    byId("hint").replaceChildren(make("h2", "", title), ...parts);
    byId("hint").hidden = false;
    byId("log").scrollTop = byId("log").scrollHeight;
  };
  show("Hint", make("p", "", "Thinking\u2026"));
  const hint = await askTable("hint");
  if (settled === here && (beside || byId("dialog").open)) show(`Hint from ${hint.agent}`, ...hintParts(hint));
}

const showSeats = () => showDialog("Seats", ...seatParts(state));

byId("hurry").onclick = hurry;
byId("show-hint").onclick = () => showHint().catch(complain);
byId("show-seats").onclick = showSeats;
byId("pace").value = recall("localStorage", "pace", "1");
byId("pace").onchange = () => remember("localStorage", "pace", byId("pace").value);
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const presses = key === " " && !pause && event.target.matches("button, summary, select");
  const typing = presses || event.target.matches("input[type=text]");
  if (byId("game").hidden || byId("dialog").open || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const click = (id) => () => byId(id).click();
  const action = { " ": hurry, h: click("show-hint"), r: click("show-rules"), s: showSeats, ...hotkeys }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.length > 1) action();
});
