"use strict";
// Who sits where: the link for friends, and handing a seat to an agent.

function seatLabel(seat) {
  if (seat.missing) return `${seat.agent}, which this server lacks`;
  if (!seat.person) return seat.free ? "waiting for a friend" : seat.agent;
  return seat.agent ? `played by ${seat.agent}` : seat.away ? "away" : "person";
}

const isOpen = (seat) => seat.free || seat.offered;
const handOver = (seat, agent) => askTable("hand-over", { seat, agent });

function handOverControls(state, number) {
  const { agents } = gameOf(state.game);
  const seat = state.seats[number];
  if (number === state.seat && seat.agent) return [button("take-back", () => handOver(number, null), "Take it back")];
  if (!seat.yours_to_hand_over) return [];
  const agent = chooser(agents.map((each) => [each, each]), agents[0]);
  agent.ariaLabel = `The agent for the seat of ${seat.name}`;
  const mayOffer = state.seat === state.host && seat.away && !seat.offered;
  const offer = mayOffer ? [button("offer", () => askTable("offer", { seat: number }).then(showSeats), "Invite again")] : [];
  return [button("hand-over", () => handOver(number, agent.value), "Hand to"), agent, ...offer];
}

function invitation() {
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const link = make("input", "link");
  const base = local && catalogue.link ? catalogue.link : location.origin + location.pathname;
  Object.assign(link, { type: "text", readOnly: true, value: `${base}#${held.id}`, ariaLabel: "The link" });
  const copy = async (event) => {
    link.select();
    await (navigator.clipboard?.writeText(link.value).catch(() => null) ?? document.execCommand("copy"));
    event.target.textContent = "Copied";
  };
  const closed = "It opens only on this computer. For friends elsewhere, start the server with ";
  const note = local && !catalogue.link ? [make("p", "faint", closed, make("code", "", "--host 0.0.0.0"))] : [];
  return [make("p", "", "Send your friends this link:"), make("div", "chips", link, button("", copy, "Copy")), ...note];
}

function seatParts(state) {
  const rows = state.seats.map((seat, number) => {
    const role = number === state.host ? `host, ${seatLabel(seat)}` : seatLabel(seat);
    const who = make("span", "who", make("b", "", seat.name), make("span", "faint", ` ${role}`));
    const settled = !state.started && (number === state.seat || !(seat.free || seat.person));
    return make("div", "seat-row", who, ...(settled ? [] : handOverControls(state, number)));
  });
  const close = async () => {
    if (!confirm("Close this table for everyone?")) return;
    await askTable("close", {});
    location.hash = "";
  };
  const closing = state.seat === state.host ? [make("p", "", button("", close, "Close the table"))] : [];
  return [...(state.seats.some(isOpen) ? invitation() : []), ...rows, ...closing];
}
