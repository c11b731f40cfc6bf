export const address = (name, query = {}) => `api/${name}?${new URLSearchParams(query)}`;

export const get = (name, query) => ask(address(name, query));

export const post = (name, query, body = {}) =>
  ask(address(name, query), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("swarm review is not answering. Start it again; what was saved is safe.");
  });
  if (response.ok) return response.json();
  const { fault } = await response.json().catch(() => ({}));
  const error = new Error(fault ?? "That failed. The terminal running swarm review says why.");
  throw Object.assign(error, { isConflict: response.status === 409 });
}

export async function picture(plate, pane, boost) {
  const image = new Image();
  image.src = address("picture", { plate: plate.id, key: plate.picture_key, pane, boost });
  await image.decode().catch(() => {
    throw new Error("The picture could not be loaded. Open the plate again.");
  });
  return image;
}
