"use strict";
// The three small charts: file sizes, partitions and deleted rows.

// Each bar has a `value`, the lines of a `tip`, and perhaps a `mark` at its left. `spell`
// gives a value as text.
function barChart(bars, labels, spell = (count) => several(count, "file")) {
  const tallest = Math.max(1, ...bars.map((bar) => bar.value));
  const slots = bars.map(({ value, tip, mark }) => {
    const bar = element("i");
    bar.style.height = value > 0 ? `max(2px, ${(100 * value) / tallest}%)` : "0";
    return withTip(element(mark ? "div.marked" : "div", bar), () => tip);
  });
  const axis = element("div.axis", labels.map((label) => clipped("span", label)));
  return element("div", element("p.scale", spell(tallest)), element("div.columns", slots), axis);
}

function showSizes(table, files) {
  const card = byId("sizes");
  if (files.length === 0) return card.append(element("p.empty", "There are no data files."));
  const sizes = Float64Array.from(files, (file) => Math.max(file.bytes, 1)).sort();
  const target = Math.max(table.target_file_size, 1);
  // Two bars to each doubling, counted from the target.
  const binOf = (bytes) => Math.floor(2 * Math.log2(bytes / target));
  const edge = (bin) => size(Math.round(target * 2 ** (bin / 2)));
  const first = 2 * Math.floor(Math.min(binOf(sizes[0]), -8) / 2);
  const end = 2 * Math.ceil(Math.max(binOf(sizes.at(-1)) + 1, 2) / 2);
  const counts = new Array(end - first).fill(0);
  for (const bytes of sizes) counts[binOf(bytes) - first]++;
  const bars = counts.map((value, i) => ({
    value,
    mark: first + i === 0,
    tip: [`${edge(first + i)} to ${edge(first + i + 1)}`, several(value, "file")],
  }));
  const small = sizes.filter((bytes) => bytes < target / 2).length;
  card.append(
    element("p.quiet", `Median ${size(sizes[sizes.length >> 1])}, from ${size(sizes[0])} to ${size(sizes.at(-1))}`),
    barChart(bars, [edge(first), edge((first + end) / 2), edge(end)]),
    element("p.quiet.after", `The dashed line is the target, ${size(target)}.`),
    element("p.quiet", `Under half of it: ${several(small, "file")}.`),
  );
}

const partitionName = (partition) => partition.name || "unpartitioned";

// `pick` is called with a partition that is clicked.
function showPartitions(partitions, pick) {
  const card = byId("partitions");
  if (partitions.every((partition) => !partition.name)) {
    const reason = partitions.length ? "The files are not partitioned." : "There are no data files.";
    return card.append(element("p.empty", reason));
  }
  const largest = [...partitions].sort((a, b) => b.data_bytes - a.data_bytes);
  const median = largest[(largest.length - 1) >> 1].data_bytes;
  // A bar that stands for several shows the largest, so that no outlier is hidden.
  const each = Math.ceil(partitions.length / 120);
  const bars = [];
  for (let i = 0; i < partitions.length; i += each) {
    const group = partitions.slice(i, i + each);
    const top = group.reduce((a, b) => (b.data_bytes > a.data_bytes ? b : a));
    const contents = `${size(top.data_bytes)}, ${several(top.data_files, "file")}, ${several(top.rows, "row")}`;
    const note = group.length > 1 && `The largest of ${grouped(group.length)} here`;
    bars.push({ value: top.data_bytes, tip: [partitionName(top), contents, note] });
  }
  const ratio = largest[0].data_bytes / Math.max(median, 1);
  const skew = ratio < 10 ? ratio.toFixed(1) : grouped(ratio);
  const ranking = largest.slice(0, 3).map((partition) => {
    const name = clipped("span.grow", partitionName(partition));
    const button = element("button.ranking", name, element("span", size(partition.data_bytes)));
    button.onclick = () => pick(partition);
    return button;
  });
  const ends = [...new Set([partitions[0], partitions.at(-1)])];
  card.append(
    element("p.quiet", `The largest is ${skew} times the median, ${size(median)}`),
    coloured("green", barChart(bars, ends.map(partitionName), size)),
    element("div.after", ranking),
  );
}

function showDeletes({ totals }, files) {
  const card = byId("deletes");
  if (totals.delete_files === 0) return card.append(element("p.empty", "There are no delete files."));
  const bound = totals.deleted_rows_are_exact ? "" : "At most ";
  const counts = new Array(20).fill(0);
  let touched = 0;
  for (const file of files) {
    if (file.deleted_rows === 0) continue;
    counts[Math.ceil((20 * file.deleted_rows) / file.rows) - 1]++;
    touched++;
  }
  const bars = counts.map((value, i) => ({
    value,
    tip: [`${5 * i}% to ${5 * i + 5}% deleted`, several(value, "file")],
  }));
  const share = `${bound}${grouped(totals.deleted_rows)} of ${several(totals.rows, "row")} by position`;
  const equality =
    `Equality deletes have ${several(totals.equality_deletes, "key")} against ` +
    `${several(totals.files_with_equality_deletes, "data file")}; only a scan can count their rows.`;
  const parts = [
    element("p.quiet", `${share}, ${percent(totals.deleted_rows, totals.rows)}`),
    touched > 0
      ? coloured("red", barChart(bars, ["0%", "share of a file", "100%"]))
      : coloured("red", element("div.after", meter(totals.deleted_rows / Math.max(totals.rows, 1)))),
    element("p.quiet.after", `${several(totals.delete_files, "delete file")}, ${size(totals.delete_bytes)}.`),
    touched > 0 && element("p.quiet", `The bars count the ${several(touched, "data file")} with deletes.`),
    totals.equality_deletes > 0 && element("p.quiet.after", equality),
  ];
  card.append(...parts.filter(Boolean));
}
