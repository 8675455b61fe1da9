// What a query names: a gene, a variant or a region.
const REGION = /^(\S+?)\s*[:\s]\s*(\d[\d,]*)(?:\s*[-\u2013\s]\s*(\d[\d,]*))?$/;
const MOST_SUGGESTIONS = 8;
const LEAST_MARGIN = 20_000;

class Search {
  constructor(data, links) {
    this.data = data;
    this.links = links;
    this.symbols = data.genes.gene.map((name) => name.toUpperCase());
    this.chromosomes = new Map(
      [...new Set([...data.genes.chrom, ...data.covered.keys()])].map((c) => [bare(c), c]),
    );
  }

  region(text) {
    const [, chrom, first, last = first] = text.trim().match(REGION) ?? [];
    if (!this.chromosomes.has(bare(chrom ?? ""))) return null;
    const [low, high] = [first, last].map((n) => Number(n.replaceAll(",", ""))).sort((a, b) => a - b);
    return { chrom: this.chromosomes.get(bare(chrom)), start: Math.max(low - 1, 0), end: high };
  }

  suggestions(text) {
    const wanted = text.trim().toUpperCase();
    const place = (row) => (this.symbols[row] === wanted ? -1 : this.symbols[row].indexOf(wanted));
    const rows = rowsUpTo(wanted ? this.symbols.length : 0).filter((row) => this.symbols[row].includes(wanted));
    rows.sort((a, b) => place(a) - place(b) || this.symbols[a].length - this.symbols[b].length);
    return [...new Set(rows.map((row) => this.data.genes.gene[row]))].slice(0, MOST_SUGGESTIONS);
  }

  // With `region`, what to draw; with `keeps`, which rows of a table belong; and what to say.
  find(text) {
    const { genes, variants } = this.data;
    const wanted = text.trim().toUpperCase();
    const rows = rowsUpTo(this.symbols.length);
    let named = rows.filter((row) => genes.gene[row] === text.trim());
    if (!named.length) {
      named = rows.filter((row) => {
        const id = genes.gene_id[row].toUpperCase();
        return this.symbols[row] === wanted || id === wanted || id.split(".")[0] === wanted;
      });
    }
    if (named.length) return this.ofGene(named);
    const variant = variants.variant.findIndex((name) => name.toUpperCase() === wanted);
    const at = variants.position[variant];
    const region = variant < 0 ? this.region(text) : { chrom: variants.chrom[variant], start: at - 1, end: at };
    if (region) return this.ofRegion(region);
    const message = REGION.test(text.trim())
      ? `${text} is outside the data: its chromosome is not in this annotation.`
      : `${text} is unknown: no gene of this annotation has that symbol or id.`;
    return { keeps: () => () => false, message, others: this.suggestions(text) };
  }

  ofGene(named) {
    const { genes } = this.data;
    const [chrom, start, end, tss] = ["chrom", "start", "end", "tss"].map((n) => this.links.cells(n));
    const ids = new Set(named.map((row) => genes.gene_id[row]));
    const keeps = (table) => {
      const cells = table.cells("gene_id");
      return cells ? (row) => ids.has(cells[row]) : () => true;
    };
    const own = rowsUpTo(this.links.length).filter(keeps(this.links));
    const row = named.find((r) => genes.chrom[r] === chrom[own[0]]) ?? named[0];
    const here = own.filter((r) => chrom[r] === genes.chrom[row]);
    const places = [genes.tss[row], ...here.flatMap((r) => [start[r], end[r], tss[r]])];
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const margin = Math.max(Math.round((high - low) / 5), LEAST_MARGIN);
    const region = { chrom: genes.chrom[row], start: Math.max(low - margin, 0), end: high + margin };
    const name = genes.gene[row];
    let message = `${name} has ${counted(own.length, "called link")}.`;
    if (!own.length) {
      message = `${name} is in the data, but has no called link.`;
      if (!genes.is_scored[row]) message = `${name} is outside the data: genes of its type were not scored.`;
      if (!this.covers({ ...region, start: genes.tss[row], end: genes.tss[row] })) {
        message = `${name} is outside the data: the peaks do not reach its part of ${region.chrom}.`;
      }
    }
    return { region, ids, keeps, message, name };
  }

  ofRegion(asked) {
    const keeps = (table) => {
      const [chrom, start, end, at] = ["chrom", "start", "end", "position"].map((n) => table.cells(n));
      const tss = table.cells("tss") ?? [];
      const inside = (low, high) => low < asked.end && high > asked.start;
      if (!chrom || !(start || at)) return () => true;
      return (row) =>
        chrom[row] === asked.chrom &&
        (inside(start?.[row], end?.[row]) || inside(at?.[row] - 1, at?.[row]) || inside(tss[row], tss[row] + 1));
    };
    const count = rowsUpTo(this.links.length).filter(keeps(this.links)).length;
    const name = regionName(asked);
    let message = `${name} has an end of ${counted(count, "called link")}.`;
    if (!count) {
      message = this.covers(asked)
        ? `${name} is in the data, but has no called link.`
        : `${name} is outside the data: the peaks do not reach it.`;
    }
    const margin = asked.end - asked.start < 5_000 ? 3 * LEAST_MARGIN : 0;
    const region = { ...asked, start: Math.max(asked.start - margin, 0), end: asked.end + margin };
    return { region, keeps, message, name };
  }

  covers({ chrom, start, end }) {
    const [first, last] = this.data.covered.get(chrom) ?? [];
    return end >= first - this.data.reach && start <= last + this.data.reach;
  }
}

const bare = (chrom) => chrom.toUpperCase().replace(/^CHR/, "");
