export const address = (name, query = {}) => `api/${name}?${new URLSearchParams(query)}`;

export const get = (name, query) => send(address(name, query));

export const post = (name, body = {}) =>
  send(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const send = async (url, options) => (await answered(url, options)).json();

export async function answered(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("swarm review is not answering. Start it again; what was saved is safe.");
  });
  if (response.ok) return response;
  const { fault } = await response.json().catch(() => ({}));
  const error = new Error(fault ?? "That failed. The terminal running swarm review says why.");
  throw Object.assign(error, { isConflict: response.status === 409 });
}

export const image = async (name, query) => createImageBitmap(await (await answered(address(name, query))).blob());
