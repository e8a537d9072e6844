// Answers that take more than a click: spans of a text, blanks, and a long list of labels.
// It follows annotate.js, whose `$` it uses, and which says when there is a new item.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// In scripts that put no spaces between words, each character is a unit of selection.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}ー]/u;
const sortOf = (text) => (UNSPACED.test(text) ? "" : /^\p{L}/u.test(text) ? "word" : /^\d$/.test(text) ? "number" : "");

// Offsets count code points, as the server's do. A string's own length counts an emoji as two.
function unitsOf(text, byLetter) {
  const units = [];
  let start = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    const [end, last, sort] = [start + [...segment].length, units.at(-1), byLetter ? "" : sortOf(segment)];
    if (sort && last?.sort === sort) Object.assign(last, { end, text: last.text + segment });
    else units.push({ start, end, sort, text: segment });
    start = end;
  }
  return units;
}

function selecting(box) {
  const text = JSON.parse(box.dataset.text);
  const characters = [...text];
  const cut = ([start, end]) => characters.slice(start, end).join("");
  const types = all("[data-type]");
  const buttonFor = (type) => types.find((button) => button.dataset.type === type);
  let marked = []; // [start, end, type]
  let units, anchor, cursor, awaitsEnd, pressed;

  function lay() {
    const every = unitsOf(text, $("#letters").checked);
    for (const unit of every) unit.node = unit.text.trim() ? make("span", { textContent: unit.text }) : unit.text;
    box.replaceChildren(...every.map((unit) => unit.node));
    units = every.filter((unit) => unit.text.trim());
    select(null, null);
  }

  const chosen = () => anchor && [Math.min(anchor.start, cursor.start), Math.max(anchor.end, cursor.end)];
  const covers = ([start, end], unit) => start < unit.end && unit.start < end;
  const unitAt = (node) => units.find((unit) => unit.node === node);

  function select(from, to, isHalf = false) {
    [anchor, cursor, awaitsEnd] = [from, to, isHalf];
    const span = chosen();
    for (const unit of units) {
      const mine = marked.filter((entity) => covers(entity, unit));
      const ending = mine.filter(([, end]) => end <= unit.end);
      unit.node.className = span && covers(span, unit) ? "chosen" : mine.length ? "entity" : "";
      unit.node.classList.toggle("cursor", unit === cursor);
      unit.node.dataset.types = ending.map(([, , type]) => buttonFor(type).lastChild.textContent).join(", ");
    }
    const next = types.length ? " Now choose its type." : "";
    $("#selection span").textContent = span ? `Selected “${cut(span)}”.${next}` : "Choose where it starts, and then where it ends.";
    $("[data-clear]").hidden = !span;
    for (const button of types) button.disabled = !span;
    // An entity that is selected but has no type yet must not be lost by sending.
    $("#send").disabled = types.length ? Boolean(span) : !span;
    if (types.length) $("#send span").textContent = marked.length ? `Send ${marked.length} marked` : "There is nothing to mark";
    $("[name=label]").value = JSON.stringify(types.length ? marked : [span]);
  }

  function keep(entities) {
    marked = entities.sort((a, b) => a[0] - b[0]);
    const chips = marked.map((entity) => {
      const words = `${cut(entity)} (${buttonFor(entity[2]).lastChild.textContent})`;
      const chip = make("button", { type: "button", className: "entity", textContent: `${words} ✕`, ariaLabel: `Remove ${words}` });
      chip.onclick = () => keep(marked.filter((other) => other !== entity));
      return chip;
    });
    $("#marked")?.replaceChildren(...chips);
    select(null, cursor);
    box.focus({ preventScroll: true });
  }

  function step(key) {
    const at = units.indexOf(cursor);
    if (at < 0 || key === "Home") return units[0];
    if (key === "End") return units.at(-1);
    const forwards = getComputedStyle(box).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
    if (key === "ArrowLeft" || key === "ArrowRight") return units[at + (key === forwards ? 1 : -1)] ?? cursor;
    const here = cursor.node.getBoundingClientRect();
    const onwards = key === "ArrowDown" ? units.slice(at) : units.slice(0, at).reverse();
    const others = onwards.filter((unit) => Math.abs(unit.node.getBoundingClientRect().top - here.top) > here.height / 2);
    const top = others[0]?.node.getBoundingClientRect().top;
    const distance = ({ node }) => Math.abs(node.getBoundingClientRect().left - here.left) + 100 * Math.abs(node.getBoundingClientRect().top - top);
    return others.reduce((best, unit) => (distance(unit) < distance(best) ? unit : best), others[0] ?? cursor);
  }

  // Only a mouse drags. A finger that moves is scrolling.
  box.onpointerdown = (event) => (pressed = event.pointerType === "mouse" && unitAt(event.target));
  box.onpointerover = (event) => {
    const unit = event.buttons === 1 && pressed && unitAt(event.target);
    if (unit) select(pressed, unit);
  };
  box.onclick = (event) => {
    const unit = unitAt(event.target);
    if (unit) select(awaitsEnd ? anchor : unit, unit, !awaitsEnd);
  };
  $("#stage").onkeydown = (event) => {
    const isOurs = event.target === box || (event.target.matches("h1, button") && /Left|Right/.test(event.key));
    if (!isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
    if (/^(Arrow|Home|End)/.test(event.key)) {
      const unit = step(event.key);
      select((event.shiftKey && (anchor ?? cursor)) || unit, unit);
      box.focus({ preventScroll: true });
      unit.node.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Escape") select(null, cursor);
    else if (/^(Delete|Backspace)$/.test(event.key) && cursor) keep(marked.filter((entity) => !covers(entity, cursor)));
    else return;
    event.preventDefault();
  };
  for (const button of types) {
    button.onclick = () => {
      const [start, end] = chosen();
      keep([...marked.filter(([s, e, type]) => s !== start || e !== end || type !== button.dataset.type), [start, end, button.dataset.type]]);
    };
  }
  $("[data-clear]").onclick = () => keep(marked);
  $("#letters").onchange = lay;
  lay();
}

function filling(form) {
  const [blanks, options] = [all("[data-blanks] select"), all("[data-blanks] .chips button")];
  let current;

  function point(blank) {
    current = blank;
    for (const each of blanks) each.classList.toggle("current", each === blank);
  }
  function settle(filled) {
    for (const other of blanks) if (other !== filled && other.value === filled.value) other.value = "";
    for (const option of options) option.classList.toggle("used", blanks.some((blank) => blank.value === option.value));
    const at = blanks.indexOf(filled);
    point([...blanks.slice(at), ...blanks].find((blank) => !blank.value) ?? filled);
  }

  form.onchange = (event) => settle(event.target);
  for (const blank of blanks) blank.onfocus = () => point(blank);
  for (const option of options) {
    option.onclick = () => {
      current.value = option.value;
      settle(current);
      $("[data-blanks] .choices button").focus({ preventScroll: true }); // so that Enter sends
      current.scrollIntoView({ block: "nearest" });
    };
  }
  point(blanks[0]);
}

function searching(input) {
  const fold = (text) => text.normalize("NFKC").toLowerCase().trim();
  const buttons = all(".choices button");
  const left = () => buttons.filter((button) => !button.hidden);
  const exact = () => left().find((button) => fold(button.textContent) === fold(input.value));
  const sole = () => exact() ?? (left().length === 1 ? left()[0] : null);

  input.oninput = () => {
    for (const button of buttons) button.hidden = !fold(button.textContent).includes(fold(input.value));
    const found = left().length ? `${left().length} of ${buttons.length}` : "No label has that in it.";
    $("#found").textContent = sole() ? `Press Enter for “${sole().textContent}”.` : found;
  };
  $("#stage").onkeydown = (event) => {
    const row = [input, ...left()];
    const [at, by] = [row.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    // While Chinese is being typed, these keys belong to the input method.
    if (event.isComposing || event.keyCode === 229 || at < 0) return;
    if (by) row[at + by]?.focus();
    else if (event.key === "Enter" && !at && !event.repeat) sole()?.click();
    else return;
    event.preventDefault();
  };
  // On a phone, that would put a keyboard over the item.
  if (matchMedia("(hover: hover)").matches) input.focus({ preventScroll: true });
}

function enliven() {
  for (const [selector, start] of [["#selectable", selecting], ["[data-blanks]", filling], ["#search", searching]]) {
    if ($(selector)) start($(selector));
  }
}
addEventListener("shown", enliven);
enliven();
