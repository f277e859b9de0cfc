const token = new URLSearchParams(location.search).get("token");

export class Refusal extends Error {
  constructor(message, problems) {
    super(message);
    this.problems = problems ?? [];
  }
}

/** The server could not be reached. */
export class Silence extends Error {}

const query = (parameters) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));

// A long id would be rounded as a number.
const keepDigits = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context ? context.source : value;

/** Takes from each record what all objects inherit, so that a field may have any name, such as `constructor`. */
function bare(value) {
  if (value === null || typeof value !== "object") return value;
  Object.values(value).forEach(bare);
  return Array.isArray(value) ? value : Object.setPrototypeOf(value, null);
}

function silence(error) {
  throw error.name === "AbortError" ? error : new Silence(error.message);
}

export const exactJson = (text) => (/\d{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text));

export async function send(path, options) {
  const response = await fetch(`/api/${path}`, { ...options, headers: { Authorization: `Bearer ${token}` } }).catch(silence);
  const text = await response.text().catch(silence);
  if (!response.headers.get("Content-Type")?.includes("json")) throw new Refusal(text);
  const body = exactJson(text);
  if (!response.ok) throw new Refusal(body.error, body.problems);
  return bare(body);
}

export const get = (route, parameters = {}) => send(`${route}?${query(parameters)}`);
export const post = (route, body = {}, signal) => send(route, { method: "POST", body: JSON.stringify(body), signal });

/** For what the browser fetches by itself: downloads and frames. */
export const address = (route, parameters) => `/api/${route}?${query({ ...parameters, token })}`;

/** The link to a view. */
export const place = (view, parameters = {}) => `#/${view}?${query(parameters)}`.replace(/\?$/, "");

/** The open view's name and parameters. */
export function here() {
  const [, view, asked] = location.hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  return [view, Object.fromEntries(new URLSearchParams(asked))];
}

const lastPlaces = new Map();

export function remember(view, parameters) {
  lastPlaces.set(view, place(view, parameters));
  history.replaceState(null, "", place(view, parameters));
}

/** The link to a view as the user has left it. */
export const lastPlace = (view) => lastPlaces.get(view) ?? place(view);

/** A list that a parameter spells as JSON. */
export function listIn(text) {
  try {
    return [...JSON.parse(text)];
  } catch {
    return [];
  }
}

export const spelt = (list) => (list.length ? JSON.stringify(list) : null);
