"use strict";
// One seat at a table. The server's agents move at once, so the frames of their moves queue here, and are shown in turn.
const DOUBLE_CLICK = 350; // milliseconds after a move in which no other is taken
const HOLD = 3000; // milliseconds that a stand-in leaves its seat's owner, once the screen has caught up
let state = null; // the server's latest word
let frames = [];
let shown = null; // the board on the screen
let settled = ""; // the position whose moves, or ending, are on the screen
let pause = null; // ends the wait before the next frame
let hurrying = false;
let movedAt = 0;
let seatsShown = "";
let hotkeys = {};

const names = () => state.seats.map((seat) => seat.name);
const position = (of) => `${of.number}.${of.at}.${Boolean(of.moves)}.${of.held}.${of.over}`;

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
  const lines = frame.lines.map((text, number) => ({ text, spoken: frame.spoken.includes(number) }));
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
  settle();
}

// A stand-in waits for this screen, so that the game is where its owner thinks it is when they take the seat back.
function holdStandIn(milliseconds) {
  const { number, at } = state;
  askTable("hold", { number, at, seconds: Math.min(milliseconds / 1000, 30) }).catch(() => null); // it then waits less
}

function hurry() {
  hurrying = Boolean(pause);
  pause?.();
  if (state.held) holdStandIn(0);
}

// Returns the claim on the place where the moves go.
function clearTurn(text) {
  settled = "";
  showMoves(null);
  byId("question").textContent = text;
  byId("hint").hidden = byId("ending").hidden = byId("hurry").hidden = true;
  claim("ending");
  return claim("moves");
}

function showMoves(buttons) {
  hotkeys = buttons?.keys ?? {};
  byId("moves").replaceChildren(...(buttons?.nodes ?? []));
  byId("turn").classList.toggle("due", Boolean(buttons));
  byId("show-hint").hidden = !buttons;
  byId("say").hidden = !(buttons && state.options.talk);
  byId("say").placeholder = `Say something with your move, as player_${state?.seat}`;
}

// With no frame left to show: offer the moves, the ending, or what to do about a seat that holds the game up.
function settle() {
  if (state.over) showReady();
  if (settled === position(state) && (state.moves || state.over)) return;
  const current = clearTurn(state.held ? `${state.seats[state.seat].agent} is about to move for you.` : shown.middle.status);
  settled = position(state);
  byId("score").textContent = state.seats.map((seat) => `${seat.name}\u00a0${seat.wins}`).join(", ");
  byId("hurry").hidden = !state.held;
  document.title = `${state.moves ? "Your move: " : ""}${gameOf(state.game).name}`;
  if (state.over) showEnd(state, current);
  else if (state.moves) offerMoves(state, current);
  else showHoldUp();
}

async function offerMoves({ moves, number, at }, current) {
  const askMarks = () => current(askTable("bluffs")).catch(() => current(sleep(2000)).then(askMarks));
  const marks = askMarks();
  await current(sleep(movedAt + DOUBLE_CLICK - Date.now()));
  const early = await current(Promise.race([marks, sleep(1500)])); // the first time, the server may be compiling
  const buttons = new MoveButtons(moves, early ?? {}, async (move) => {
    const [from, say] = [state, byId("say").value];
    byId("say").value = "";
    movedAt = Date.now();
    showMoves(null);
    byId("question").textContent = "";
    try {
      receive(await current(askTable("move", { move, number, at, say }, orGiveUp())), from);
    } catch (error) {
      byId("say").value = say;
      complain(error);
      offer();
    }
  });
  const offer = () => {
    byId("question").textContent = shown.middle.status;
    showMoves(buttons);
    byId("stage").scrollIntoView({ block: "nearest" });
  };
  offer();
  buttons.mark(await marks);
}

function showHoldUp() {
  const seat = state.seats[state.to_act];
  if (!seat || !(seat.missing || (seat.away && !seat.agent))) return;
  const text = make("span", "who", `${capital(seat.name)}: ${seatLabel(seat)}.`);
  byId("moves").append(make("div", "seat-row", text, ...seatControls(state, state.to_act)));
}

function showReady() {
  const those = (test) => state.seats.filter(test).map((seat) => seat.name).join(" and ");
  const [ready, awaited] = [those((seat) => seat.ready), those((seat) => seat.person && !(seat.ready || seat.away))];
  const text = state.seats[state.seat].ready ? `Waiting for ${awaited}.` : `${capital(ready)} asked for a rematch.`;
  if (byId("ready")) byId("ready").textContent = ready ? text : "";
}

async function showEnd({ number }, current) {
  const again = button("primary", () => askTable("rematch", { number }), "Rematch");
  again.id = "rematch";
  await current(sleep(movedAt + DOUBLE_CLICK - Date.now()));
  const ready = Object.assign(make("p", "faint"), { id: "ready" });
  byId("moves").replaceChildren(make("div", "seat-row", make("span", "who", `Games won: ${byId("score").textContent}`, ready), again));
  showReady();
  byId("ending").hidden = false;
  fill("ending", async (stillShown) => {
    const ending = await stillShown(askTable("ending"));
    drawBoard(ending.board);
    byId("log").replaceChildren();
    addToLog(ending.log);
    addToLog([]);
    return endingParts(ending, names());
  });
}

// A move's answer and the standing request may both bring the same frames. Only the first is taken.
function receive(news, from) {
  if (state && (state.number !== from?.number || state.at !== from.at)) return;
  const isNewlyHeld = news.held && (!state || position(news) !== position(state));
  state = news;
  showScreen(state.started ? "game" : "waiting");
  if (seatsShown !== JSON.stringify([state.seats, state.started])) {
    seatsShown = JSON.stringify([state.seats, state.started]);
    if (!state.started) byId("waiting-seats").replaceChildren(...seatParts(state));
    if (byId("dialog").open && byId("dialog-title").textContent === "Seats") showSeats();
    if (shown) drawBoard(shown);
    byId("take-back").hidden = !state.seats[state.seat].agent;
  }
  if (!state.started) return void (byId("title").textContent = gameOf(state.game).name);
  if (state.frames[0]?.fresh) frames = [];
  frames.push(...state.frames);
  if (isNewlyHeld && !document.hidden) holdStandIn(frames.reduce((sum, frame) => sum + readingTime(frame), HOLD));
  playFrames();
}

// With `fromTheStart`, the moves that came before the seat's first are played out too.
async function listen(fromTheStart) {
  for (let failures = 0; ; ) {
    const from = state && { ...state };
    const known = !from ? (fromTheStart ? { number: 0 } : {}) : { number: from.started ? from.number : 0, at: from.at ?? 0 };
    if (from && !from.more && !failures) known.stamp = from.stamp;
    try {
      receive(await askTable(`state?${new URLSearchParams(known)}`, null, orGiveUp()), from);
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
  const beside = matchMedia("(min-width: 961px) and (min-height: 501px)").matches;
  if (beside) byId("hint").hidden = false;
  else showDialog("Hint");
  const path = `hint?at=${state.at}`;
  await fill(beside ? "hint-body" : "dialog-body", async () => hintParts(await askTable(path)));
  byId("log").scrollTop = byId("log").scrollHeight;
}

const showSeats = () => showDialog("Seats", ...seatParts(state));

byId("say").addEventListener("keydown", (event) => event.key === "Enter" && event.target.blur()); // so that the keys play moves again
byId("hurry").onclick = hurry;
byId("show-hint").onclick = showHint;
byId("take-back").onclick = () => {
  movedAt = Date.now(); // a move's button is about to take its place
  handOver(state.seat, null).catch(complain);
};
byId("show-seats").onclick = showSeats;
byId("pace").value = recall("localStorage", "pace", "1");
byId("pace").onchange = () => remember("localStorage", "pace", byId("pace").value);
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const presses = key === " " && !pause && event.target.matches("button, summary");
  const typing = presses || event.target.matches("select, input:not([type=range])");
  if (byId("game").hidden || byId("dialog").open || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const click = (id) => () => byId(id).click();
  const action = { " ": hurry, h: click("show-hint"), r: click("show-rules"), s: showSeats, ...hotkeys }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.length > 1) action();
});
