// A mailed report has no figures folder beside it, so each figure is saved from the page itself.
for (const link of document.querySelectorAll("a[download]")) {
  link.addEventListener("click", () => {
    const svg = new XMLSerializer().serializeToString(link.closest("figure").querySelector("svg"));
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  });
}
