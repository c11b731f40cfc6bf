// Files that are dropped or chosen: which experiment they are for, and sending them there.

import { address, get, post, send } from "./api.js";
import { ask, byId, count, element, say } from "./dom.js";
import { go, href, isDemo, place } from "./place.js";

const isHidden = (path) => path.split("/").some((part) => part.startsWith(".") || part === "__MACOSX");
const sameName = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();

export function pickFiles(kind, isFolder) {
  const picker = Object.assign(byId("picker"), { value: "", webkitdirectory: isFolder });
  picker.onchange = () => upload(kind, [...picker.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
  picker.click();
}

async function filesIn(entry) {
  const done = (call) => new Promise((resolve, reject) => call(resolve, reject));
  if (entry.isFile) return [{ file: await done(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is read a hundred entries at a time.
  for (let some; (some = await done(reader.readEntries.bind(reader))).length; ) {
    for (const each of some) found.push(...(await filesIn(each)));
  }
  return found;
}

/** Without `kind`, they are spectra only if none is a picture. */
async function upload(kind, given, into = place.experiment) {
  if (isDemo) throw new Error("This is the demo. Click “swarm” at the top left, and add your files there.");
  const known = await get("upload_rules");
  const visible = given.filter(({ path }) => !isHidden(path));
  const fitting = (pattern) => visible.filter(({ file }) => new RegExp(pattern, "i").test(file.name));
  kind ??= into || fitting(known.scans.pattern).length ? "scans" : "spectra";
  const { pattern, names, words } = known[kind];
  const files = [...new Set([...fitting(pattern), ...fitting(known.sheet_pattern)])];
  if (!(into && kind === "scans" ? files : fitting(pattern)).length) throw new Error(`None of these are ${words}.`);

  const [top] = files[0].path.split("/");
  const isOneFolder = files.every(({ path }) => path.startsWith(`${top}/`));
  const today = new Date().toLocaleDateString("sv");
  const offered = (kind === "scans" && into) || (isOneFolder ? top : `${kind === "scans" ? "Plates" : "Spectra"} ${today}`);
  const choice = await askName(kind, files, offered, known, visible.length - files.length);
  if (!choice) return;
  const isNew = !names.some((name) => sameName(name, choice.name));
  const isRoot = isOneFolder && (isNew || sameName(top, choice.name));
  const placed = files.map(({ file, path }) => ({ file, path: isRoot ? path.slice(top.length + 1) : path }));
  const { name, repeats } = await sendAll(kind, choice.name, placed, known.most_bytes);
  if (!name) return;
  if (kind === "spectra") {
    const { dataset } = await post("examine_spectra", { name, train: Boolean(choice.train) });
    return go(href({ dataset }));
  }
  await post("measure", { experiment: name });
  go(href({ experiment: name }));
  if (repeats) setTimeout(() => say(`${count(repeats, "file was", "files were")} there already.`), 500);
}

function askName(kind, files, offered, known, passedOver) {
  const { elements } = byId("upload-dialog").querySelector("form");
  const megabytes = Math.ceil(files.reduce((sum, { file }) => sum + file.size, 0) / 1e6);
  const thing = kind === "scans" ? "experiment" : "set of spectra";
  const others = passedOver ? ` ${count(passedOver, "other file is", "other files are")} passed over.` : "";
  byId("upload-title").textContent = `Add ${count(files.length, "file")}, ${megabytes.toLocaleString("en")} MB`;
  byId("upload-label").textContent = `Name of the ${thing}`;
  byId("upload-names").replaceChildren(...known[kind].names.map((name) => new Option(name)));
  byId("upload-train").hidden = kind === "scans";
  elements.train.checked = !known.has_raman_model;
  elements.name.value = offered;
  elements.name.oninput = () => {
    const exists = known[kind].names.some((name) => sameName(name, elements.name.value));
    byId("upload-effect").textContent = (exists ? `They are added to this ${thing}.` : `This makes a new ${thing}.`) + others;
  };
  elements.name.oninput();
  return ask("upload-dialog");
}

/** Closing the dialog stops after the present file. It stays open if any was refused. */
async function sendAll(kind, name, files, mostBytes) {
  const [dialog, refused] = [byId("progress-dialog"), byId("refused")];
  const sent = { name: null, repeats: 0 };
  refused.replaceChildren();
  Object.assign(byId("progress"), { max: files.length, value: 0 });
  byId("progress-close").textContent = "Stop";
  dialog.showModal();
  for (const [index, { file, path }] of files.entries()) {
    if (!dialog.open) break;
    byId("progress-title").textContent = `Copying ${index + 1} of ${files.length}`;
    try {
      if (file.size > mostBytes) throw new Error(`It is larger than ${mostBytes / 1e9} GB.`);
      const query = { kind, name, path, modified_ms: Math.max(0, Math.round(file.lastModified)) };
      const answer = await send(address("upload", query), { method: "PUT", body: file });
      sent.name = answer.name;
      sent.repeats += !answer.is_new;
    } catch (error) {
      refused.append(element("li", {}, element("strong", {}, path), ` ${error.message}`));
    }
    byId("progress").value = index + 1;
  }
  byId("progress-title").textContent = `${count(refused.childElementCount, "file was", "files were")} not added`;
  byId("progress-close").textContent = "Close";
  if (!refused.childElementCount) dialog.close();
  return sent;
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
let dropTimer;

addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  byId("dropping").hidden = false;
  clearTimeout(dropTimer);
  dropTimer = setTimeout(() => (byId("dropping").hidden = true), 400);
});

addEventListener("drop", async (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  if (document.querySelector("dialog[open]")) return;
  const { drop, experiment } = event.target.closest("[data-drop]")?.dataset ?? {};
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  await upload(drop, (await Promise.all(entries.map(filesIn))).flat(), experiment);
});
