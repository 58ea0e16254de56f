"use strict";
// The buttons of a person's turn. The server says what each move means and whether it would be a bluff.
const HOTKEYS = "1234567890qwetyuiopa";
let hotkeys = {};

function bluffNote(probability) {
  if (probability === undefined) return make("span", "");
  if (probability === 0) return make("span", "tag truth", "true");
  return make("span", "tag bluff", probability === 1 ? "bluff" : `${percent(probability)} a bluff`);
}

function moveButton(classes, play, ...children) {
  const key = HOTKEYS[Object.keys(hotkeys).filter((each) => each.length === 1).length];
  const node = button(`play ${classes}`, play, ...(key ? [make("kbd", "", key)] : []), ...children);
  if (key) hotkeys[key] = () => node.click();
  return node;
}

// One of many amounts, such as a bid. It starts at the highest that is seldom a bluff, or else at the lowest.
function amountPicker(group, bluffs, play) {
  const slider = make("input", "");
  const last = group.choices.length - 1;
  const safe = group.choices.findLastIndex(([move]) => bluffs[move] <= 0.1);
  Object.assign(slider, { type: "range", min: 0, max: last, value: Math.max(safe, 0), ariaLabel: group.name });
  const [label, note] = [make("b", ""), make("span", "")];
  const chosen = () => group.choices[slider.value];
  const change = (by) => {
    slider.value = Number(slider.value) + by;
    const probability = bluffs[chosen()[0]];
    label.textContent = `${capital(group.name)} ${chosen()[1]}`;
    note.className = `tag ${probability > 0.5 ? "bluff" : probability > 0.1 ? "" : "truth"}`;
    note.textContent = probability === undefined ? "" : `a bluff in ${percent(probability)} of deals`;
  };
  slider.oninput = () => change(0);
  Object.assign(hotkeys, { arrowleft: () => change(-1), arrowright: () => change(1) });
  Object.assign(hotkeys, { pagedown: () => change(-5), pageup: () => change(5) });
  change(0);
  const [lower, higher] = [button("step", () => change(-1), "\u2212"), button("step", () => change(1), "+")];
  [lower.ariaLabel, higher.ariaLabel] = ["lower", "higher"];
  const picker = make("div", "picker", lower, slider, higher, moveButton("", () => play(chosen()[0]), label));
  return make("div", "group amounts", make("div", "", note), picker, make("small", "", group.help));
}

function moveGroup(group, bluffs, play) {
  if (group.amounts) return amountPicker(group, bluffs, play);
  const [[first, target]] = group.choices;
  const heading = (text) => [make("b", "", capital(text)), bluffNote(bluffs[first])];
  const help = make("small", "", group.help);
  if (group.choices.length === 1) {
    const name = target ? `${group.name}: ${target}` : group.name;
    return moveButton("group", () => play(first), ...heading(name), help);
  }
  const targets = group.choices.map(([move, label]) => moveButton("", () => play(move), label));
  return make("div", "group targets", ...heading(group.name), help, make("div", "chips", ...targets));
}

function showMoves(groups, bluffs, play) {
  hotkeys = {};
  byId("moves").replaceChildren(...groups.map((group) => moveGroup(group, bluffs, play)));
}
