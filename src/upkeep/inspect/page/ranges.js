"use strict";
// The plot of each data file's range on one column: files go down, and values across.

const UNKNOWN_RANGE = -1; // in place of a lower bound; below it, the file has no values
const PLACE_STEPS = 2 ** 24;

class RangePlot {
  // `pick` is called with a file that is clicked.
  constructor(table, files, pick) {
    Object.assign(this, { table, files, pick, canvas: byId("plot"), buttons: new Map() });
  }

  async start() {
    const columns = this.table.columns.filter((column) => column.can_have_bounds);
    if (this.files.length === 0 || columns.length === 0) {
      const reason = columns.length ? "There are no data files." : "No column can have bounds.";
      byId("ranges").style.display = "block";
      fill(byId("ranges"), element("h2", "File ranges"), element("p.empty", reason));
      return;
    }
    const sketches = await loadData("sketches");
    for (const column of columns) this.buttons.set(column, this.button(column, sketches[column.id]));
    fill(byId("columns"), [...this.buttons.values()]);
    byId("order").onchange = () => this.arrange();
    byId("unzoom").onclick = () => this.zoom(0, this.order.length);
    this.listen();
    const first = columns.find((column) => column.id === this.table.column_id);
    byId("columns").scrollTop = this.buttons.get(first).offsetTop - byId("columns").offsetTop - 200;
    await this.choose(first);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
  }

  colourOf(column) {
    return column.lookup_files > Math.max(2, this.files.length / 4) ? "amber" : "blue";
  }

  // `sketch` has the ends of a few files' lines, from 0 to 1.
  button(column, sketch = []) {
    const lines = sketch.map(([lower, upper]) => {
      const line = element("i");
      Object.assign(line.style, { marginLeft: `${95 * lower}%`, width: `${5 + 95 * (upper - lower)}%` });
      return line;
    });
    const count = this.files.length;
    const isRead = "lookup_files" in column;
    const button = element(
      "button",
      clipped("span", column.name),
      coloured(this.colourOf(column), element("span.sketch", lines)),
      element("span.quiet", isRead ? percent(column.lookup_files, count) : "?"),
    );
    button.onclick = () => this.choose(column);
    return button;
  }

  async choose(column) {
    this.wanted = column;
    for (const [each, button] of this.buttons) button.setAttribute("aria-pressed", each === column);
    const isRead = "lookup_files" in column;
    const ranges = isRead ? await loadData(`ranges-${column.id}`) : { steps: [], lower: [] };
    if (this.wanted !== column) return;
    let place = 0;
    this.places = Float64Array.from(ranges.steps, (step) => (place += step) / PLACE_STEPS);
    Object.assign(this, { column, ranges });
    fill(byId("verdict"), element("b", column.name), ": ", this.verdict());
    this.arrange();
  }

  verdict() {
    const { column, ranges, files } = this;
    if (!("lookup_files" in column)) {
      return "left out, to keep this page small. Name it with --column to have it.";
    }
    if (ranges.values.length === 0 && column.files_without_bounds === 0) return "no file has a value";
    if (ranges.values.length === 0) return "no file has bounds, so a lookup can skip none by them";
    return `a lookup of one value reads ${grouped(column.lookup_files)} of ${several(files.length, "file")}`;
  }

  arrange() {
    const { lower, extent } = this.ranges;
    const { files } = this;
    this.order = [...lower.keys()].filter((file) => lower[file] >= UNKNOWN_RANGE);
    if (byId("order").value === "lower") {
      const key = (file) => (lower[file] < 0 ? this.places.length : lower[file]);
      this.order.sort((a, b) => key(a) - key(b) || extent[a] - extent[b]);
    } else {
      this.order.sort((a, b) => files[a].age - files[b].age);
    }
    this.zoom(0, this.order.length);
  }

  // Shows these files, on an axis that fits them.
  zoom(first, end) {
    const { lower, extent, values } = this.ranges;
    let [least, greatest] = [Infinity, -1];
    for (let i = first; i < end; i++) {
      const file = this.order[i];
      if (lower[file] < 0) continue;
      least = Math.min(least, lower[file]);
      greatest = Math.max(greatest, lower[file] + extent[file]);
    }
    Object.assign(this, { first, end, least, greatest });
    const isZoomed = end - first < this.order.length;
    byId("unzoom").hidden = !isZoomed;
    const ends = greatest < 0 ? [] : [least, greatest];
    fill(byId("plot-axis"), ends.map((value) => clipped("span", values[value])));
    const unknown = this.column.files_without_bounds;
    const valueless = lower.length - this.order.length;
    fill(
      byId("plot-note"),
      isZoomed
        ? `Files ${grouped(first + 1)} to ${grouped(end)} of ${grouped(this.order.length)}. `
        : "A line for each file: a thin diagonal is sorted, a block is not. Drag down to zoom. ",
      unknown > 0 && `Grey: ${several(unknown, "file")} with no bounds. `,
      valueless > 0 && `Not shown: ${several(valueless, "file")} with only NULL or NaN.`,
    );
    this.draw();
  }

  // The first pixel of a file's line, and the one after its last.
  pixelsOf(file, width, thinnest) {
    const lower = this.ranges.lower[file];
    if (lower < 0) return [0, width];
    const origin = this.places[this.least];
    const span = this.places[this.greatest] - origin;
    const x = (value) =>
      Math.round((span > 0 ? (this.places[value] - origin) / span : 0.5) * (width - thinnest));
    return [x(lower), x(lower + this.ranges.extent[file]) + thinnest];
  }

  // Where files share a line of pixels, its shade is the share of them that hold each value. So
  // the time taken is that of one pass over the files and one over the pixels.
  draw() {
    const { canvas, first, order } = this;
    const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
    const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
    const count = this.end - first;
    if (count === 0 || width === 0) return;
    const context = canvas.getContext("2d");
    const [ink, grey] = [this.colourOf(this.column), "quiet"].map((name) => {
      context.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${name}`);
      return [1, 3, 5].map((i) => parseInt(context.fillStyle.slice(i, i + 2), 16));
    });
    const image = context.createImageData(width, height);
    const edges = new Int32Array(width + 1);
    const pitch = height / count;
    const thinnest = Math.ceil(2 * devicePixelRatio);
    for (let y = 0; y < height; y++) {
      const from = Math.floor((y * count) / height);
      const next = Math.floor(((y + 1) * count) / height);
      const to = Math.max(from + 1, next);
      const isGap = pitch >= 3 && next > from;
      if (isGap) continue;
      edges.fill(0);
      let unknown = 0;
      for (let i = from; i < to; i++) {
        const [left, right] = this.pixelsOf(order[first + i], width, thinnest);
        edges[left]++;
        edges[right]--;
        if (this.ranges.lower[order[first + i]] < 0) unknown++;
      }
      for (let x = 0, depth = 0; x < width; x++) {
        depth += edges[x];
        if (depth === 0) continue;
        const pixel = 4 * (y * width + x);
        const colour = depth === unknown ? grey : ink;
        for (let channel = 0; channel < 3; channel++) image.data[pixel + channel] = colour[channel];
        image.data[pixel + 3] = depth === unknown ? 80 : 70 + (160 * depth) / (to - from);
      }
    }
    context.putImageData(image, 0, 0);
  }

  heightOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return Math.min(Math.max(event.clientY - box.top, 0), box.height - 0.001);
  }

  // The place in `order` of the file at that height.
  lineAt(y) {
    return this.first + Math.floor((y / this.canvas.clientHeight) * (this.end - this.first));
  }

  describe(index) {
    const { lower, extent, values } = this.ranges;
    const file = this.files[index];
    const bounds = [lower[index], lower[index] + extent[index]].map((value) => values[value]);
    return [
      lower[index] < 0 ? "No bounds" : bounds.join(" to "),
      relative(this.table, file.path),
      `${several(file.rows, "row")}, ${size(file.bytes)}`,
    ];
  }

  listen() {
    const { canvas } = this;
    const brush = byId("brush");
    const isEmpty = () => !this.order?.length;
    let start = null;
    withTip(canvas, (event) => !isEmpty() && this.describe(this.order[this.lineAt(this.heightOf(event))]));
    canvas.onpointerdown = (event) => {
      if (isEmpty() || event.button !== 0) return;
      start = this.heightOf(event);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (start === null) return;
      brush.hidden = false;
      brush.style.top = `${Math.min(start, this.heightOf(event))}px`;
      brush.style.height = `${Math.abs(start - this.heightOf(event))}px`;
    };
    canvas.onpointercancel = () => {
      start = null;
      brush.hidden = true;
    };
    canvas.onpointerup = (event) => {
      if (start === null) return;
      const [top, bottom] = [start, this.heightOf(event)].sort((a, b) => a - b);
      canvas.onpointercancel();
      if (bottom - top < 4) this.pick(this.files[this.order[this.lineAt(top)]]);
      else this.zoom(this.lineAt(top), this.lineAt(bottom) + 1);
    };
  }
}
