// The view is a function of the address's fragment, so Back and bookmarks restore it.
const [NARROWEST, WIDEST] = [500, 10_000_000];

async function unpacked() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(unzipped).json();
  data.covered = new Map(data.covered);
  for (const column of data.tables.flatMap(({ columns }) => columns)) {
    if (column.words) column.cells = column.cells.map((at) => column.words[at] ?? null);
  }
  for (const track of data.tracks.flat()) track.peaks = new Map(track.peaks);
  return data;
}

class Page {
  constructor(data) {
    this.data = data;
    const [change, open] = [(values) => this.go(values, "replaceState"), (table, row) => this.open(table, row)];
    this.tables = data.tables.map((table) => new Table(table, data.samples, change, open));
    this.links = this.tables.find(({ id }) => id === "links");
    this.search = new Search(data, this.links);
    this.listen();
    this.show();
  }

  get state() {
    return new URLSearchParams(location.hash.slice(1));
  }

  go(values, how = "pushState") {
    const state = this.state;
    for (const [name, value] of Object.entries(values)) value === "" ? state.delete(name) : state.set(name, value);
    history[how](null, "", `#${state}`);
    this.show();
  }

  ask(query) {
    this.go({ q: query.trim(), at: "", ...Object.fromEntries(this.tables.map(({ id }) => [`${id}.page`, ""])) });
    byId("locus").scrollIntoView();
  }

  open(table, row) {
    const [gene, id, chrom, at] = ["gene", "gene_id", "chrom", "position"].map((name) => table.cells(name)?.[row]);
    const isPlain = gene && this.search.find(gene).ids?.size === 1;
    this.ask(isPlain ? gene : (id ?? `${chrom}:${at}`));
    const region = this.region;
    if (at && region && (at < region.start || at > region.end)) {
      const around = { chrom, start: Math.max(Math.min(region.start, at - LEAST_MARGIN), 0), end: Math.max(region.end, at + LEAST_MARGIN) };
      this.go({ at: regionName(around) }, "replaceState");
    }
  }

  move(shift, factor) {
    const { chrom, start, end } = this.region;
    const width = Math.min(Math.max(Math.round((end - start) * factor), NARROWEST), WIDEST);
    const first = Math.max(Math.round((start + end - width) / 2 + shift * (end - start)), 0);
    this.go({ at: regionName({ chrom, start: first, end: first + width }) });
  }

  show() {
    const query = this.state.get("q") ?? "";
    const found = query ? this.search.find(query) : null;
    if (query !== this.query) byId("query").value = this.query = query;
    byId("clear").hidden = !query;
    for (const table of this.tables) table.show(this.state, found);
    this.drawLocus(found ?? (this.data.loci.length ? this.search.find(this.data.loci[0]) : { message: "No link was called." }));
  }

  drawLocus(found) {
    const region = (this.search.region(this.state.get("at") ?? "") ?? found.region) || null;
    const isCut = region && region.end - region.start > WIDEST;
    this.region = isCut ? { ...region, end: region.start + WIDEST } : region;
    this.name = found.name;
    const width = Math.max(byId("drawing").clientWidth, 280);
    const drawing = region && new LocusDrawing(this.data, this.links, this.region, found.ids, width);
    const leftOut = [...new Set(drawing?.leftOut)].join(" and ");
    const notes = [isCut && ` Its first ${basePairs(WIDEST)} are drawn.`, leftOut && ` Zoom in to see ${leftOut}.`];
    byId("found").textContent = found.message + notes.filter(Boolean).join("");
    const others = found.others ?? this.data.loci;
    const buttons = others.map((name) => html("button", { type: "button", click: () => this.ask(name) }, name));
    byId("others").replaceChildren(others.length ? (found.others ? "Did you mean" : "Try") : "", ...buttons);
    byId("drawing").replaceChildren(drawing ? drawing.picture() : "");
    byId("moves").hidden = !drawing;
  }

  listen() {
    const on = (id, event, act) => byId(id).addEventListener(event, act);
    on("ask", "submit", (event) => (event.preventDefault(), this.ask(byId("query").value)));
    on("query", "input", (event) => {
      const names = this.search.suggestions(event.target.value);
      byId("suggestions").replaceChildren(...names.map((value) => html("option", { value })));
      // Choosing a suggestion is an input that no key made.
      const isChosen = !event.inputType || event.inputType === "insertReplacementText";
      if (isChosen && names.includes(event.target.value)) this.ask(event.target.value);
    });
    on("clear", "click", () => this.go({ q: "", at: "" }));
    const moves = { left: [-0.5, 1], right: [0.5, 1], "zoom-in": [0, 0.5], "zoom-out": [0, 2] };
    for (const [id, by] of Object.entries(moves)) on(id, "click", () => this.move(...by));
    on("save", "click", () => {
      const picture = new XMLSerializer().serializeToString(byId("drawing").firstChild);
      save(`${(this.name ?? "locus").replace(/[^\w.-]/g, "_")}.svg`, "image/svg+xml", picture);
    });
    on("drawing", "click", ({ target }) => target.dataset.gene && this.ask(target.dataset.gene));
    for (const event of ["pointermove", "pointerdown"]) on("drawing", event, showTip);
    on("drawing", "pointerleave", (event) => event.pointerType === "mouse" && (byId("tip").hidden = true));
    for (const link of document.querySelectorAll("a[download]")) link.href = link.closest("figure").querySelector("img").src;
    for (const link of document.querySelectorAll("nav a")) {
      link.addEventListener("click", (event) => (event.preventDefault(), byId(link.hash.slice(1)).scrollIntoView()));
    }
    addEventListener("popstate", () => this.show());
    addEventListener("scroll", () => (byId("tip").hidden = true));
    addEventListener("beforeprint", () => (byId("columns-defined").open = true));
    let width = innerWidth;
    addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), this.show()));
  }
}

function showTip({ target, clientX, clientY }) {
  const [tip, text] = [byId("tip"), target.closest("[data-tip]")?.dataset.tip];
  [tip.hidden, tip.textContent, tip.style.left] = [!text, text ?? "", 0];
  const left = Math.min(clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4);
  Object.assign(tip.style, { left: `${Math.max(left, 0)}px`, top: `${clientY + 16}px` });
}

unpacked().then((data) => {
  new Page(data);
  document.body.dataset.ready = true;
});
