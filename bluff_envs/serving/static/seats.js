"use strict";
// Who owns and who plays each seat: links for friends, and handing a seat to an agent.
const chosenAgents = {}; // by seat, so that a choice outlasts news of the other seats

function seatLabel(seat) {
  if (seat.missing) return `${seat.agent}, which this server lacks`;
  if (!seat.person) return seat.free ? "waiting for a friend" : seat.agent;
  return seat.agent ? `played by ${seat.agent}` : seat.away ? "away" : "person";
}

const handOver = (seat, agent) => askTable("hand-over", { seat, agent });

function inviteButton(state, number) {
  const invite = () => {
    if (state.started) showSeats();
    return askTable("offer", { seat: number, private: true });
  };
  return button("offer", invite, number === state.seat ? "Change device" : state.seats[number].person ? "Invite again" : "Invite a friend");
}

function seatControls(state, number) {
  const { agents } = gameOf(state.game);
  const seat = state.seats[number];
  const invite = seat.yours_to_invite_to && !seat.free && !seat.invitation ? [inviteButton(state, number)] : [];
  if (number === state.seat && seat.agent) return [button("take-back", () => handOver(number, null), "Take it back"), ...invite];
  if (!seat.yours_to_hand_over) return [];
  if (!state.started && (number === state.seat || !(seat.free || seat.person))) return invite;
  const agent = chooser(agents.map((each) => [each, each]), chosenAgents[number] ?? agents[0]);
  agent.ariaLabel = `The agent for the seat of ${seat.name}`;
  agent.onchange = () => (chosenAgents[number] = agent.value);
  return [button("hand-over", () => handOver(number, agent.value), "Hand to"), agent, ...invite];
}

function linkParts(text, place) {
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const link = make("input", "link");
  const base = local && catalogue.link ? catalogue.link : location.origin + location.pathname;
  Object.assign(link, { type: "text", readOnly: true, value: `${base}#${place}`, ariaLabel: "The link" });
  const copy = async (event) => {
    link.select();
    await (navigator.clipboard?.writeText(link.value).catch(() => null) ?? document.execCommand("copy"));
    event.target.textContent = "Copied";
  };
  const closed = "It opens only on this computer. For friends elsewhere, start the server with ";
  const note = local && !catalogue.link ? [make("p", "faint", closed, make("code", "", "--host 0.0.0.0"))] : [];
  return [make("p", "", text), make("div", "chips", link, button("", copy, "Copy")), ...note];
}

function seatParts(state) {
  const rows = state.seats.flatMap((seat, number) => {
    const role = number === state.host ? `host, ${seatLabel(seat)}` : seatLabel(seat);
    const who = make("span", "who", make("b", "", seat.name), make("span", "faint", ` ${role}`));
    const text = number === state.seat ? "Open this link on your other device:" : "Whoever opens this link takes this seat, and sees its cards:";
    const link = seat.invitation ? linkParts(text, `${held.id}/${seat.invitation}`) : [];
    return [make("div", "seat-row", who, ...seatControls(state, number)), ...link];
  });
  const close = async () => {
    if (!confirm("Close this table for everyone?")) return;
    await askTable("close", {});
    forgetTables((table) => table.id === held.id);
    location.hash = "";
  };
  const closing = state.seat === state.host ? [make("p", "", button("close-table", close, "Close the table"))] : [];
  const isOpen = state.seats.some((seat) => seat.free || seat.offered);
  return [...(isOpen ? linkParts("Send your friends this link:", held.id) : []), ...rows, ...closing];
}
