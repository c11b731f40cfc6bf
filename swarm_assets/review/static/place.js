// Where the person is. It is all in the address, so links, reloading and Back work.

import { element } from "./dom.js";

export const place = {};

export const isDemo = location.pathname.endsWith("/demo/");

export const href = (to) => `?${new URLSearchParams(to)}`;

/** A link within the open experiment, unless `to` names another. */
export const link = (to, ...children) => element("a", { href: href({ experiment: place.experiment, ...to }) }, ...children);

export function go(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Notes a move within a screen, which Back then passes over. */
export function stay(changes) {
  history.replaceState(null, "", href(Object.assign(place, changes)));
}

export function readPlace() {
  for (const name of Object.keys(place)) delete place[name];
  Object.assign(place, Object.fromEntries(new URLSearchParams(location.search)));
  if (place.dataset) return "spectra";
  if (!place.experiment) return "start";
  return place.plate ? "plate" : (place.screen ?? "plates");
}
