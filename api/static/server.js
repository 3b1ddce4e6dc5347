// Calls the server. The token is kept for this origin alone, which takes in the port.

const TOKEN = "kg-pir-token";

export const headers = () =>
  localStorage.getItem(TOKEN) ? { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` } : {};

export async function send(method, path, { parameters, body, type, accept = "application/json", signal } = {}) {
  const sent = { ...headers(), Accept: accept, "KG-PIR-Errors": "json", ...(type && { "Content-Type": type }) };
  let reply;
  try {
    reply = await fetch(parameters ? `${path}?${new URLSearchParams(parameters)}` : path, {
      method,
      body,
      headers: sent,
      signal,
    });
  } catch (error) {
    throw error.name === "AbortError"
      ? error
      : new Error("The server does not answer. Start it with `kg-pir serve`, and try again.");
  }
  if (!reply.ok) throw failure(reply.status, await reply.text());
  return reply;
}

export function failure(status, text) {
  if (status === 401)
    return new Error("This needs access that this browser lacks. Run `kg-pir open` where the server runs.");
  return new Error(text.startsWith("{") ? JSON.parse(text).error : text || `The server answered ${status}.`);
}

export async function call(...request) {
  const reply = await send(...request);
  return reply.status === 204 ? null : reply.json();
}

export const get = (path, parameters, signal) => call("GET", `api/${path}`, { parameters, signal });

export const post = (path, value) =>
  call("POST", `api/${path}`, { body: JSON.stringify(value), type: "application/json" });

export async function openSession(code) {
  localStorage.setItem(TOKEN, (await call("POST", "api/session", { body: code })).token);
}

export const about = {};

let knownClasses;
export function classes(anew = false) {
  if (anew || !knownClasses)
    knownClasses = get("classes").catch((error) => {
      knownClasses = null;
      throw error;
    });
  return knownClasses;
}
export const forgetClasses = () => {
  knownClasses = null;
};
