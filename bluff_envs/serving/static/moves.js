"use strict";
// The buttons of a person's turn. The server says what each move means and whether it would be a bluff.
const HOTKEYS = "1234567890qwetyuiopa";

// They are built once for a position, so a chosen amount stays, and `mark` adds the bluff marks whenever those come.
class MoveButtons {
  keys = {};
  #markers = [];

  constructor(groups, bluffs, play) {
    this.bluffs = bluffs;
    this.nodes = groups.map((group) => (group.amounts ? this.#amountPicker(group, play) : this.#group(group, play)));
    const pickers = this.nodes.filter((node) => node.classList.contains("amounts"));
    for (const node of pickers) node.classList.toggle("several", pickers.length > 1); // as with the faces of a die
    this.mark(bluffs);
  }

  mark(bluffs) {
    this.bluffs = bluffs;
    for (const marker of this.#markers) marker();
  }

  #button(classes, play, ...children) {
    const key = HOTKEYS[Object.keys(this.keys).filter((each) => each.length === 1).length];
    const node = button(`play ${classes}`, play, ...(key ? [make("kbd", "", key)] : []), ...children);
    if (key) this.keys[key] = () => node.click();
    return node;
  }

  // One of many amounts, such as a bid. It starts at the highest that is seldom a bluff, or else at the lowest.
  #amountPicker(group, play) {
    const slider = make("input", "");
    const last = group.choices.length - 1;
    const safe = group.choices.findLastIndex(([move]) => this.bluffs[move] <= 0.1);
    Object.assign(slider, { type: "range", min: 0, max: last, value: Math.max(safe, 0), ariaLabel: group.name });
    const [label, note] = [make("b", ""), make("span", "")];
    const chosen = () => group.choices[slider.value];
    const change = (by) => {
      slider.value = Number(slider.value) + by;
      const share = this.bluffs[chosen()[0]];
      label.textContent = `${capital(group.name)} ${chosen()[1]}`;
      note.className = `tag ${share > 0.5 ? "bluff" : share > 0.1 ? "" : "truth"}`;
      note.textContent = share === undefined ? "\u00a0" : `a bluff in about ${percent(share)} of deals`;
    };
    this.#markers.push((slider.oninput = () => change(0)));
    Object.assign(this.keys, { arrowleft: () => change(-1), arrowright: () => change(1) });
    Object.assign(this.keys, { pagedown: () => change(-5), pageup: () => change(5) });
    const [lower, higher] = [button("step", () => change(-1), "\u2212"), button("step", () => change(1), "+")];
    [lower.ariaLabel, higher.ariaLabel] = ["lower", "higher"];
    const picker = make("div", "picker", lower, slider, higher, this.#button("", () => play(chosen()[0]), label));
    return make("div", "group amounts", make("div", "", note), picker, make("small", "", group.help));
  }

  #bluffNote(move) {
    const note = make("span", "");
    this.#markers.push(() => {
      const share = this.bluffs[move];
      note.className = `tag ${share ? "bluff" : "truth"}`;
      note.textContent = share === undefined ? "" : ({ 0: "true", 1: "bluff" }[share] ?? `${percent(share)} a bluff`);
    });
    return note;
  }

  #group(group, play) {
    const [[first, target]] = group.choices;
    const heading = (text) => [make("b", "", capital(text)), this.#bluffNote(first), make("small", "", group.help)];
    if (group.choices.length === 1) {
      return this.#button("group", () => play(first), ...heading(target ? `${group.name}: ${target}` : group.name));
    }
    const targets = group.choices.map(([move, label]) => this.#button("", () => play(move), label));
    return make("div", "group targets", ...heading(group.name), make("div", "chips", ...targets));
  }
}
