"use strict";
// Loads what `bergy inspect --format json` would print, and hands it to each section.

function showHeader(table, partitions) {
  const { totals } = table;
  document.title = `${printable(table.table)} · bergy inspect`;
  fill(byId("name"), table.table);
  const snapshot = table.snapshot_id ? `snapshot ${table.snapshot_id}` : "no snapshot";
  fill(byId("subtitle"), `Iceberg format version ${table.format_version} · ${snapshot}`);
  const deleted =
    (totals.deleted_rows_are_exact ? "" : "≤ ") +
    percent(totals.deleted_rows, totals.rows) +
    (totals.files_with_equality_deletes > 0 ? ` + ${several(totals.equality_deletes, "key")}` : "");
  // Position deletes may be counted twice, and equality deletes are not counted.
  const bounds = totals.deleted_rows_are_exact ? ["", "≤ "] : ["≥ ", "≈ "];
  const bound = bounds[totals.files_with_equality_deletes > 0 ? 1 : 0];
  const figures = {
    Rows: bound + grouped(totals.rows - totals.deleted_rows),
    Deleted: deleted,
    Size: size(totals.data_bytes),
    "Data files": grouped(totals.data_files),
    Partitions: grouped(partitions.filter((partition) => partition.name).length),
    Manifests: grouped(table.manifests.length),
    Snapshots: grouped(table.snapshots.length),
  };
  const tile = ([name, figure]) => element("div", element("dt", name), element("dd", figure));
  fill(byId("totals"), Object.entries(figures).map(tile));
}

function showSchema({ columns }) {
  const head = element("tr", ["Id", "Column", "Type", "Comment"].map((name) => element("th", name)));
  const rows = columns.map(({ id, name, type, required, comment }) =>
    element(
      "tr",
      element("td.quiet", `${id}`),
      element("td", name),
      element("td.mono", type.startsWith("struct<") ? "struct" : type, required && " not null"),
      element("td.quiet", comment),
    ),
  );
  byId("schema").append(element("div.scroll", element("table", head, rows)));
}

function showLayout(table, partitions) {
  const list = (terms) => terms.join(", ") || "nothing";
  const used = new Set(partitions.map((partition) => partition.spec_id));
  const current = table.specs.find((spec) => spec.id === table.spec_id);
  const earlier = table.specs.filter((spec) => spec !== current && used.has(spec.id));
  const facts = [
    ["Partitioned by", list(current.fields)],
    ...earlier.map((spec) => ["Earlier by", list(spec.fields)]),
    ["Sorted by", list(table.sort_order)],
    ["Location", table.location],
  ];
  const properties = element("div.after", pairs(Object.entries(table.properties)));
  byId("layout").append(element("div.scroll", pairs(facts), properties));
}

// In the order that ranges are given in, each with its `age`: its place in the order of writing.
function dataFilesOf({ manifests }) {
  const dataOf = (manifest) => manifest.files.filter((file) => file.content === "data");
  const oldestFirst = [...manifests].reverse().flatMap(dataOf);
  oldestFirst.sort((a, b) => a.sequence_number - b.sequence_number);
  oldestFirst.forEach((file, age) => (file.age = age));
  return manifests.flatMap(dataOf);
}

async function showPage() {
  const table = await loadData("inspection");
  const files = dataFilesOf(table);
  const partitions = table.partitions.filter((partition) => partition.data_files > 0);
  document.querySelector("main").hidden = false;
  byId("notice").hidden = true;
  const tree = new FileTree(table);
  showHeader(table, partitions);
  showSizes(table, files);
  showPartitions(partitions, (partition) =>
    tree.goTo(partitionName(partition), (file) => table.partitions[file.partition] === partition),
  );
  showDeletes(table, files);
  showHistory(table);
  showSchema(table);
  showLayout(table, partitions);
  const pick = (file) => tree.goTo(relative(table, file.path), (each) => each === file);
  await new RangePlot(table, files, pick).start();
}

showPage().then(
  () => (document.body.dataset.state = "ready"),
  (error) => {
    document.body.dataset.state = "failed";
    fill(byId("notice"), `This page cannot be shown: ${error.message}`).hidden = false;
  },
);
