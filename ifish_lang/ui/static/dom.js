// Elements are only ever built here, from names and text. No string is parsed as markup.

function equip(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

/** `h("a.button.small", {href}, "text")` */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = equip(document.createElement(tag || "div"), attributes, children);
  element.classList.add(...classes);
  return element;
}

export const svg = (tag, attributes, ...children) =>
  equip(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children. The focus and open details stay with elements of the same `data-key`. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  const open = [...parent.querySelectorAll("details[open][data-key]")].map((details) => details.dataset.key);
  parent.replaceChildren(...present(children));
  for (const key of open) keyed(parent, key)?.setAttribute("open", "");
  if (focused) keyed(parent, focused)?.focus({ preventScroll: true });
}

/** Makes these the children, and leaves those in place that are there already, so that a click on one is not lost. */
export function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => parent.children[index] === child || parent.insertBefore(child, parent.children[index] ?? null));
}

export const keyed = (parent, key) => parent.querySelector(`[data-key="${CSS.escape(key)}"]`);

const LONGEST_PRESS_MILLISECONDS = 1000;  // Not every press ends in a click.
let pressEnded;

addEventListener("pointerdown", () => (pressEnded = new Promise((resolve) => {
  addEventListener("click", () => setTimeout(resolve), { once: true, capture: true });
  setTimeout(resolve, LONGEST_PRESS_MILLISECONDS);
})), { capture: true });

/** A click is lost if its button is replaced while it is pressed, so all that draws by itself waits for this. */
export async function unpressed() {
  for (let awaited; awaited !== pressEnded;) await (awaited = pressEnded);
}

/** A function that loads and, unless nothing has changed, draws. A call that a later one overtakes waits for that one. */
export function live(load, draw) {
  let drawn, latest, calls = 0;
  async function loadAndDraw(call) {
    const data = await load(), text = JSON.stringify(data);
    await unpressed();
    if (call !== calls) return latest;
    if (text === drawn) return;
    drawn = text;
    draw(data);
  }
  return () => (latest = loadAndDraw(++calls));
}

/** As `live`, for what is too slow to wait for. One load runs at a time, and is followed by a rest that is longer than it. */
export function leisurely(load, draw) {
  let isBusy = false, isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        const began = performance.now();
        isWanted = false;
        const data = await load(), taken = performance.now() - began;
        await unpressed();
        draw(data);
        await new Promise((resolve) => setTimeout(resolve, 2 * taken));
      }
    } finally {
      isBusy = false;
    }
  };
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

const ICONS = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  findings: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  why: "M9.5 3h5v5h-5zM3 16h5v5H3zM16 16h5v5h-5zM12 8v4M5.5 16v-4h13v4",
  questions: "M4 4h16v13H11l-4 4v-4H4zM10 9a2 2 0 1 1 2 2v.5M12 14v.1",
  changes: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 3",
  rules: "M4 7h13M14 4l3 3-3 3M20 17H7M10 14l-3 3 3 3",
  start: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 8v8M8 12h8",
  ask: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  workbench: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  sources: "M5 6c0-4 14-4 14 0s-14 4-14 0zM5 6v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  row: "M9 5l7 7-7 7",
  refresh: "M20 12a8 8 0 1 1-2.5-5.8M20 3.5V8h-4.5",
  history: "M4 4v16h16M7 15l4-5 3 3 5-7",
  remove: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  filter: "M4 5h16l-6 8v6l-4-2v-4z",
  columns: "M4 5h16v14H4zM9.5 5v14M14.5 5v14",
  like: "M4 11h4v9H4zM8 11l4-7c2 0 2.5 2 1.5 6H20l-2 10H8",
  dislike: "M4 13h4V4H4zM8 13l4 7c2 0 2.5-2 1.5-6H20L18 4H8",
  play: "M7 4l13 8-13 8z",
  pause: "M8 5v14M16 5v14",
  stop: "M6 6h12v12H6z",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
};

export const icon = (name, outline = ICONS[name]) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: outline }));
