// A region as SVG: for each sample its arcs over its peaks, then any variants, then the genes.
const INK = "#222831";
const GREY = "#7d848f";
const [ARCS, TRACK, VARIANTS, GENE_ROW, LEFT, RIGHT] = [84, 34, 44, 30, 40, 8];
const [MOST_GENE_ROWS, MOST_ARCS, MOST_VARIANTS, CHARACTER] = [8, 1_500, 1_500, 7];

class LocusDrawing {
  constructor(data, links, region, ids, width) {
    Object.assign(this, { data, links, region, ids, width, y: 0, parts: [], leftOut: [] });
    const { chrom, start, end } = region;
    const [chroms, starts, ends, tss, gene] = ["chrom", "start", "end", "tss", "gene_id"].map((n) => links.cells(n));
    const within = (at) => at >= start && at <= end;
    const rows = rowsUpTo(links.length).filter(
      (r) => chroms[r] === chrom && (ids ? ids.has(gene[r]) : within(starts[r]) || within(ends[r]) || within(tss[r])),
    );
    this.drawRuler();
    data.samples.forEach((_, sample) => this.drawSample(sample, rows));
    this.drawVariants();
    this.drawGenes(new Set(rows.map((row) => gene[row])));
  }

  x(at) {
    const { start, end } = this.region;
    return Math.round((LEFT + ((at - start) / (end - start)) * (this.width - LEFT - RIGHT)) * 10) / 10;
  }

  picture() {
    const size = { width: this.width, height: this.y + 4 };
    const inside = svg("rect", { x: LEFT, y: 0, width: this.width - LEFT - RIGHT, height: size.height });
    return svg(
      "svg",
      {
        ...size,
        viewBox: `0 0 ${size.width} ${size.height}`,
        role: "img",
        "aria-label": `Links in ${regionName(this.region)}`,
        "font-family": "Helvetica, Arial, sans-serif",
        "font-size": 11,
      },
      svg("clipPath", { id: "inside" }, inside),
      svg("rect", { ...size, fill: "white" }),
      this.parts,
    );
  }

  label(text, x, y, attributes = {}) {
    this.parts.push(svg("text", { x, y, fill: INK, ...attributes }, text));
  }

  clipped(shapes) {
    this.parts.push(svg("g", { "clip-path": "url(#inside)" }, shapes));
  }

  baseline() {
    const ends = { x1: LEFT, x2: this.width - RIGHT, y1: this.y, y2: this.y };
    this.parts.push(svg("line", { ...ends, stroke: GREY, "stroke-width": 0.5 }));
  }

  axis(name, top, height) {
    const quiet = { fill: GREY, "font-size": 9.5 };
    this.label(top, LEFT - 4, this.y - height + 8, { ...quiet, "text-anchor": "end" });
    this.label("0", LEFT - 4, this.y, { ...quiet, "text-anchor": "end" });
    this.label(name, LEFT + 4, this.y - height + 8, { ...quiet, stroke: "white", "stroke-width": 3, "paint-order": "stroke" });
    this.parts.push(svg("path", { d: `M${LEFT} ${this.y}v${-height}h-3`, fill: "none", stroke: GREY, "stroke-width": 0.5 }));
    this.baseline();
  }

  drawRuler() {
    const { start, end } = this.region;
    const rough = ((end - start) * 90) / (this.width - LEFT - RIGHT);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
    const digits = Math.max(6 - Math.floor(Math.log10(step) + 1e-9), 0);
    this.label(regionName(this.region), LEFT, 12, { "font-weight": "bold" });
    this.y = 36;
    for (let at = Math.ceil(start / step) * step; at <= end; at += step) {
      this.parts.push(svg("path", { d: `M${this.x(at)} ${this.y}v-4`, stroke: GREY }));
      const name = `${(at / 1e6).toFixed(digits)} Mb`;
      if (this.x(at) + 3 * name.length < this.width) {
        this.label(name, this.x(at), this.y - 7, { "text-anchor": "middle", fill: GREY, "font-size": 10 });
      }
    }
    this.baseline();
  }

  drawSample(sample, rows) {
    const { scores, specific } = this.data.arcs[sample];
    const [name, colour] = [this.data.samples[sample], this.data.colours[sample]];
    const { cells, called } = this.links.columns[scores];
    const [start, end, tss, gene, distance] = ["start", "end", "tss", "gene", "distance"].map((n) => this.links.cells(n));
    const ordered = rows.filter((row) => cells[row] !== null).sort((a, b) => cells[a] - cells[b]);
    if (ordered.length > MOST_ARCS) this.leftOut.push("the weaker arcs");
    const squeezed = name.length * 8 > this.width - LEFT && { textLength: this.width - LEFT - RIGHT, lengthAdjust: "spacingAndGlyphs" };
    this.label(name, LEFT, this.y + 20, { fill: colour, "font-weight": "bold", "font-size": 13, ...squeezed });
    this.y += 20 + ARCS;
    const arcs = ordered.slice(-MOST_ARCS).map((row) => {
      const [from, to, score] = [this.x((start[row] + end[row]) / 2), this.x(tss[row]), cells[row]];
      const height = Math.max((ARCS - 6) * Math.min(Math.abs(to - from) / (0.7 * this.width), 1) ** 0.45, 4);
      const [left, right] = [Math.min(from, to), Math.max(from, to, Math.min(from, to) + 2)];
      const d = `M${left} ${this.y}A${(right - left) / 2} ${height} 0 0 1 ${right} ${this.y}`;
      const place = regionName({ chrom: this.region.chrom, start: start[row], end: end[row] });
      const verdict = called[row] ? `called${specific[row] ? ", specific" : ""}` : "not called";
      const tip = `${gene[row]} and ${place}, ${basePairs(distance[row])} apart\n${name}: ${this.data.score} ${score.toFixed(3)}, ${verdict}`;
      const look = called[row]
        ? { stroke: colour, "stroke-opacity": 0.35 + 0.6 * score, "stroke-width": 0.6 + 2.4 * score }
        : { stroke: GREY, "stroke-opacity": 0.5, "stroke-width": 0.6, "stroke-dasharray": "3 2" };
      return svg(
        "g",
        { class: "arc", "data-tip": tip, fill: "none" },
        svg("path", { d, ...look }),
        svg("path", { d, stroke: "white", "stroke-opacity": 0, "stroke-width": 8 }),
        specific[row] ? svg("path", { d: `M${from} ${this.y - 7}l3 3l-3 3l-3 -3z`, fill: INK }) : null,
      );
    });
    this.clipped(arcs);
    if (!ordered.some((row) => called[row])) {
      this.label("no link called", this.width - RIGHT, this.y - 5, { fill: GREY, "text-anchor": "end" });
    }
    this.baseline();
    for (const track of this.data.tracks[sample]) this.drawTrack(track, colour);
  }

  peaksOf(track) {
    const { step, width, signal } = track.peaks.get(this.region.chrom) ?? { step: [] };
    const found = [];
    for (let row = 0, start = step[0]; start < this.region.end; start += step[++row]) {
      const end = start + width[row];
      if (end > this.region.start) found.push([start, end, signal[row] / track.strong]);
    }
    return found;
  }

  // Samples share a scale for each assay, in units of each file's strong peaks.
  drawTrack(track, colour) {
    const alike = this.data.tracks.flat().filter(({ assay }) => assay === track.assay);
    this.highest ??= new Map();
    if (!this.highest.has(track.assay)) {
      this.highest.set(track.assay, alike.flatMap((t) => this.peaksOf(t)).reduce((most, peak) => Math.max(most, peak[2]), 1));
    }
    const highest = this.highest.get(track.assay);
    this.y += TRACK + 6;
    const bars = this.peaksOf(track).map(([start, end, signal]) => {
      const [left, height] = [this.x(start), (TRACK * Math.sqrt(signal / highest)).toFixed(1)];
      return `M${left} ${this.y}v-${height}h${Math.max(this.x(end) - left, 1).toFixed(1)}v${height}z`;
    });
    this.clipped([svg("path", { class: "peaks", d: bars.join(""), fill: colour })]);
    const top = (highest * track.strong).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
    this.axis(track.assay, top, TRACK);
  }

  drawVariants() {
    const { chrom, position, variant, pip } = this.data.variants;
    if (!position.length) return;
    const { start, end } = this.region;
    const rows = rowsUpTo(position.length).filter((r) => chrom[r] === this.region.chrom && position[r] > start && position[r] <= end);
    if (rows.length > MOST_VARIANTS) this.leftOut.push("some variants");
    this.y += VARIANTS + 14;
    const pins = rows.sort((a, b) => pip[a] - pip[b]).slice(-MOST_VARIANTS).map((row) => {
      const [x, top] = [this.x(position[row]), this.y - VARIANTS * pip[row]];
      const tip = `${variant[row]} at ${grouped(position[row])}${this.data.has_pips ? `, PIP ${pip[row].toPrecision(2)}` : ""}`;
      const stem = svg("path", { d: `M${x} ${this.y}V${top}`, stroke: GREY, "stroke-width": 0.6 });
      return svg("g", { class: "variant", "data-tip": tip }, stem, svg("circle", { cx: x, cy: top, r: 3, fill: INK }));
    });
    this.clipped(pins);
    this.axis(this.data.has_pips ? "Variants, by PIP" : "Variants", this.data.has_pips ? "1" : "", VARIANTS);
  }

  // The chosen gene goes first, then linked and long ones; others may not fit.
  drawGenes(linked) {
    const { genes } = this.data;
    const { chrom, start, end } = this.region;
    const weight = (r) => (this.ids?.has(genes.gene_id[r]) ? 2 : Number(linked.has(genes.gene_id[r])));
    const length = (r) => genes.end[r] - genes.start[r];
    const rows = rowsUpTo(genes.chrom.length)
      .filter((r) => genes.chrom[r] === chrom && genes.start[r] < end && genes.end[r] > start)
      .sort((a, b) => weight(b) - weight(a) || length(b) - length(a));
    const taken = rowsUpTo(MOST_GENE_ROWS).map(() => []);
    for (const row of rows) {
      const [low, high] = [Math.max(this.x(genes.start[row]), LEFT), Math.min(this.x(genes.end[row]), this.width - RIGHT)];
      const half = (genes.gene[row].length * CHARACTER) / 2 + 3;
      const centre = Math.max(Math.min((low + high) / 2, this.width - half), half);
      const span = [Math.min(low - 6, centre - half), Math.max(high + 6, centre + half)];
      const level = taken.findIndex((spans) => spans.every(([a, b]) => span[1] < a || b < span[0]));
      if (level < 0) {
        this.leftOut.push("some genes");
        continue;
      }
      taken[level].push(span);
      this.drawGene(row, this.y + 16 + level * GENE_ROW, centre, weight(row));
    }
    this.y += 10 + GENE_ROW * taken.filter((spans) => spans.length).length;
  }

  drawGene(row, y, centre, weight) {
    const { start, end, tss, strand, gene, exons } = this.data.genes;
    const fill = weight ? INK : GREY;
    const box = (from, to, half) => `M${this.x(from)} ${y - half}H${Math.max(this.x(to), this.x(from) + 1)}v${2 * half}H${this.x(from)}z`;
    const blocks = exons[row] ?? [];
    const body = [box(start[row], end[row], blocks.length ? 0.6 : 1.5), ...blocks.map(([from, to]) => box(from, to, 4))];
    const arrow = `M${this.x(tss[row])} ${y - 5}l${strand[row] === "+" ? 7 : -7} 5L${this.x(tss[row])} ${y + 5}z`;
    this.clipped([svg("path", { d: body.join(""), fill }), svg("path", { d: arrow, fill })]);
    const style = { "text-anchor": "middle", "font-style": "italic", "font-weight": weight > 1 ? "bold" : "normal" };
    this.label(gene[row], centre, y + 16, { ...style, fill, "data-gene": gene[row] });
  }
}
