// A table that holds every row and shows a page of them.
const PAGE_ROWS = 25;
const FORMULA = /^([=@\t\r]|[-+].*[(|!])/;
const NUMBER = String.raw`(-?[\d.]+(?:e[-+]?\d+)?)`;
const BOUND = new RegExp(`^(<=|>=|<|>|=)?${NUMBER}$`, "i");
const RANGE = new RegExp(`^${NUMBER}(?:\\.\\.|-|\u2013)${NUMBER}$`, "i");
const COLLATOR = new Intl.Collator("en", { numeric: true });

// Null for a filter that cannot be read. A bare number means at least that.
function cellTest(column, typed) {
  if (!column.is_number) {
    const wanted = typed.toLowerCase();
    return (cell) => String(cell ?? "").toLowerCase().includes(wanted);
  }
  const text = typed.replaceAll(" ", "").replace(/,(?=\d{3}(\D|$))/g, "").replace(",", ".");
  const [, low, high] = text.match(/^(.+?)\.\.(.+)$/) ?? text.match(RANGE) ?? [];
  if (low && !Number.isNaN(low - high)) return (n) => n !== null && n >= low && n <= high;
  const [, sign = ">=", limit] = text.match(BOUND) ?? [];
  if (Number.isNaN(Number(limit))) return null;
  return (n) => n !== null && sign.includes(n > limit ? ">" : n < limit ? "<" : "=");
}

function shownCell(column, cell) {
  if (cell === null) return "";
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (!column.is_number) return cell;
  if (column.is_whole) return grouped(cell);
  return cell !== 0 && Math.abs(cell) < 0.001 ? cell.toExponential(1) : cell.toFixed(3);
}

function savedCell(cell) {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = FORMULA.test(cell) ? `'${cell}` : cell;
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

class Table {
  // `change` sets this table's part of the page's state, and `open` shows a row's locus.
  constructor({ id, noun, columns }, samples, change, open) {
    Object.assign(this, { id, noun, columns, samples, open });
    this.calls = columns.filter(({ called }) => called).map(({ called }) => called);
    this.length = columns[0].cells.length;
    this.change = (name, value) => change({ [`${id}.page`]: "", [`${id}.${name}`]: value });
    this.build();
  }

  cells(name) {
    return this.columns.find((column) => column.name === name)?.cells;
  }

  build() {
    const button = (label, click) => html("button", { type: "button", click }, label);
    const turn = (step) => () => this.change("page", this.page + step);
    this.headings = this.columns.map((column, at) => {
      const first = `${column.is_number ? "-" : ""}${at}`;
      const second = `${column.is_number ? "" : "-"}${at}`;
      const sort = button(column.name, () => this.change("sort", this.sort === first ? second : first));
      return html("th", { scope: "col", class: column.is_number && "n", title: column.meaning }, sort);
    });
    this.filters = this.columns.map((column, at) =>
      html("input", {
        "aria-label": `Filter ${column.name}`,
        placeholder: column.is_number ? "> < .." : "filter",
        size: 1,
        input: (event) => this.change(`filter${at}`, event.target.value),
      }),
    );
    const options = this.samples.map((name, at) => html("option", { value: at }, name));
    this.chooser = html(
      "select",
      { "aria-label": "Sample", change: (event) => this.change("sample", event.target.value) },
      html("option", { value: "" }, this.calls.length ? "Called in any sample" : "All samples"),
      options,
    );
    this.chooser.hidden = this.samples.length < 2 || !(this.calls.length || this.cells("sample"));
    [this.body, this.count] = [html("tbody"), html("output")];
    [this.back, this.on] = [button("Previous", turn(-1)), button("Next", turn(1))];
    const filters = html("tr", { class: "filters" }, this.filters.map((box) => html("td", {}, box)));
    const table = html("table", {}, html("thead", {}, html("tr", {}, this.headings), filters), this.body);
    const download = button("Download TSV", () => this.download());
    byId(this.id).append(
      html("div", { class: "controls" }, this.chooser, download, this.back, this.on, this.count),
      html("div", { class: "scroll" }, table),
    );
  }

  show(state, found) {
    const own = (name) => state.get(`${this.id}.${name}`) ?? "";
    const tests = found ? [found.keeps(this)] : [];
    this.columns.forEach((column, at) => {
      const typed = own(`filter${at}`);
      const test = typed.trim() ? cellTest(column, typed.trim()) : () => true;
      if (this.filters[at].value !== typed) this.filters[at].value = typed;
      this.filters[at].setAttribute("aria-invalid", test === null);
      if (test && typed.trim()) tests.push((row) => test(column.cells[row]));
    });
    const sample = (this.chooser.value = own("sample"));
    if (this.samples[sample] !== undefined) {
      const [flags, names] = [this.calls[sample], this.cells("sample")];
      tests.push((row) => (flags ? flags[row] : names?.[row] === this.samples[sample]));
    }
    this.rows = this.ordered(own("sort")).filter((row) => tests.every((test) => test(row)));
    const last = Math.max(Math.ceil(this.rows.length / PAGE_ROWS) - 1, 0);
    this.page = Math.min(Math.max(Math.trunc(own("page")) || 0, 0), last);
    const first = this.page * PAGE_ROWS;
    const shown = this.rows.slice(first, first + PAGE_ROWS);
    this.body.replaceChildren(...shown.map((row) => this.row(row)));
    [this.back.disabled, this.on.disabled] = [this.page === 0, this.page === last];
    const among = this.rows.length < this.length ? `, out of ${grouped(this.length)}` : "";
    const range = shown.length ? `${grouped(first + 1)}-${grouped(first + shown.length)} of ` : "";
    const why = !shown.length && tests.length > Boolean(found) ? ". The filters leave none" : "";
    this.count.textContent = `${range}${counted(this.rows.length, this.noun)}${among}${why}`;
  }

  // Empty cells go last either way.
  ordered(sort) {
    if (sort === this.sort) return this.order;
    const [column, sign] = [sort && this.columns[Math.abs(sort)], sort.startsWith("-") ? -1 : 1];
    [this.sort, this.order] = [sort, rowsUpTo(this.length)];
    this.headings.forEach((heading, at) => {
      const direction = sign < 0 ? "descending" : "ascending";
      heading.setAttribute("aria-sort", column === this.columns[at] ? direction : "none");
    });
    if (!column) return this.calls.length ? this.bestFirst() : this.order;
    let keys = column.cells;
    if (!column.is_number) {
      const places = new Map([...new Set(keys)].sort(COLLATOR.compare).map((cell, at) => [cell, at]));
      keys = keys.map((cell) => (cell === null ? null : places.get(cell)));
    }
    return this.order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * (keys[a] - keys[b]));
  }

  // A gene's own promoter always scores high, and says least.
  bestFirst() {
    const [kinds, merit] = [this.cells("class"), new Float64Array(this.length)];
    for (const { cells, called } of this.columns.filter(({ called }) => called)) {
      cells.forEach((score, row) => called[row] && (merit[row] = Math.max(merit[row], score)));
    }
    kinds.forEach((kind, row) => kind === "self-promoter" && (merit[row] -= 1));
    return this.order.sort((a, b) => merit[b] - merit[a]);
  }

  row(row) {
    const cells = this.columns.map((column) => {
      const style = [column.is_number && "n", column.called?.[row] && "called"].filter(Boolean);
      return html("td", { class: style.join(" ") || null }, shownCell(column, column.cells[row]));
    });
    if (!this.cells("chrom")?.[row]) return html("tr", {}, cells);
    const click = () => this.open(this, row);
    const keydown = (event) => event.key === "Enter" && click();
    return html("tr", { tabindex: 0, title: "Show this locus", click, keydown }, cells);
  }

  download() {
    const lines = this.rows.map((row) => this.columns.map(({ cells }) => savedCell(cells[row])));
    const header = this.columns.map(({ name }) => savedCell(name));
    const text = [header, ...lines].map((cells) => `${cells.join("\t")}\n`).join("");
    save(`${this.id}.tsv`, "text/tab-separated-values", text);
  }
}
