"use strict";
// The snapshots, newest first, as a graph with a lane for each line of descent.

const MOST_LANES = 10; // any more share the last
const LANE_WIDTH = 14;
const LANE_COLOURS = ["blue", "violet", "green", "amber", "red"];
const OPERATION_COLOURS = new Map([
  ["append", "green"],
  ["overwrite", "amber"],
  ["delete", "red"],
  ["replace", "violet"],
]);

// For each snapshot: its lane, those that end at it, those that pass it, and whether its own goes on.
function layOutHistory(snapshots, mainId) {
  const unseen = new Set(snapshots.map((snapshot) => snapshot.id));
  const awaited = [mainId]; // by lane, the snapshot that it leads to
  return snapshots.map((snapshot, index) => {
    unseen.delete(snapshot.id);
    const [ending, passing] = [[], []];
    awaited.forEach((id, lane) => {
      if (id === snapshot.id) ending.push(lane);
      else if (id && lane < MOST_LANES && !(lane === 0 && id === mainId)) passing.push(lane);
    });
    const free = awaited.findIndex((id, lane) => !id && (lane > 0 || !mainId));
    const lane = ending[0] ?? (free < 0 ? awaited.length : free);
    for (const each of ending) awaited[each] = null;
    const goesOn = unseen.has(snapshot.parent_id);
    if (goesOn) awaited[lane] = snapshot.parent_id;
    if (snapshot.id === mainId) ending.shift();
    return { snapshot, index, lane, ending, passing, goesOn };
  });
}

function drawLanes({ lane, ending, passing, goesOn }, lanes, isInspected) {
  const shape = (tag, attributes) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const x = (each) => (Math.min(each, MOST_LANES - 1) + 0.5) * LANE_WIDTH;
  const colour = (each) => `var(--${LANE_COLOURS[each % LANE_COLOURS.length]})`;
  const line = (each, d) => shape("path", { d, fill: "none", stroke: colour(each), "stroke-width": 2 });
  const y = ROW_HEIGHT / 2;
  return fill(
    shape("svg", { width: lanes * LANE_WIDTH, height: ROW_HEIGHT }),
    passing.map((each) => line(each, `M${x(each)} 0V${ROW_HEIGHT}`)),
    ending.slice(0, MOST_LANES).map((each) => line(each, `M${x(each)} 0Q${x(each)} ${y} ${x(lane)} ${y}`)),
    goesOn && line(lane, `M${x(lane)} ${y}V${ROW_HEIGHT}`),
    shape("circle", {
      cx: x(lane),
      cy: y,
      r: isInspected ? 5 : 3.5,
      fill: isInspected ? colour(lane) : "var(--card)",
      stroke: colour(lane),
      "stroke-width": 2,
    }),
  );
}

function timeOf({ timestamp_ms }) {
  const time = new Date(timestamp_ms).toJSON();
  return time ? `${time.slice(0, -5).replace("T", " ")} UTC` : `${timestamp_ms} ms`;
}

// Such as "+10 −2 rows".
function changeOf({ summary }, added, removed, noun) {
  const [more, fewer] = [added, removed].map((key) => Number(summary[key]) || 0);
  if (!more && !fewer) return "";
  const parts = [more && `+${grouped(more)}`, fewer && `−${grouped(fewer)}`].filter(Boolean);
  return `${parts.join(" ")} ${noun}${more + fewer === 1 ? "" : "s"}`;
}

function refChip(kind, ref) {
  const chip = clipped(`${kind}.chip.${ref.type}`, ref.name, `${ref.type} ${ref.name}`);
  return coloured(ref.type === "tag" ? "amber" : "blue", chip);
}

function showHistory(table) {
  if (table.snapshots.length === 0) {
    return byId("snapshots").replaceWith(element("p.empty", "There are no snapshots yet."));
  }
  const refs = new Map(table.refs.map((ref) => [ref.snapshot_id, []]));
  for (const ref of table.refs) refs.get(ref.snapshot_id).push(ref);
  const main = table.refs.find((ref) => ref.name === "main");
  const nodes = layOutHistory(table.snapshots, main?.snapshot_id);
  const lanes = Math.min(nodes.reduce((most, node) => Math.max(most, node.lane + 1), 0), MOST_LANES);
  let chosen = null;

  const render = (node) => {
    const { snapshot } = node;
    const changes = [
      changeOf(snapshot, "added-records", "deleted-records", "row"),
      changeOf(snapshot, "added-position-deletes", "removed-position-deletes", "deleted row"),
      changeOf(snapshot, "added-data-files", "deleted-data-files", "file"),
      changeOf(snapshot, "added-delete-files", "removed-delete-files", "delete file"),
    ];
    const row = element(
      node === chosen ? "div.row.chosen" : "div.row",
      drawLanes(node, lanes, snapshot.id === table.snapshot_id),
      element("span.when.quiet", timeOf(snapshot)),
      element("span.id.mono", snapshot.id),
      coloured(OPERATION_COLOURS.get(snapshot.operation) ?? "quiet", clipped("span.operation", snapshot.operation)),
      element("span.chips.grow", (refs.get(snapshot.id) ?? []).map((ref) => refChip("span", ref))),
      clipped("span.quiet", changes.filter(Boolean).join(", ")),
    );
    row.setAttribute("role", "button");
    return row;
  };
  const choose = (node) => {
    chosen = node;
    list.show();
    byId("snapshot").hidden = !node;
    if (!node) return;
    const { id, parent_id, sequence_number, summary } = node.snapshot;
    const facts = [["snapshot", id], ["parent", parent_id ?? "none"], ["sequence number", `${sequence_number}`]];
    fill(
      byId("snapshot"),
      pairs([...facts, ...Object.entries(summary)]),
      id !== table.snapshot_id && element("p.quiet.after", `To see its files, add --snapshot ${id}`),
    );
  };
  const list = new LongList(byId("snapshots"), render, (node) => choose(node === chosen ? null : node));
  list.show(nodes);

  const buttons = table.refs.map((ref) => {
    const button = refChip("button", ref);
    button.onclick = () => {
      const node = nodes.find(({ snapshot }) => snapshot.id === ref.snapshot_id);
      choose(node);
      if (node) list.reveal(node.index);
    };
    return button;
  });
  fill(byId("refs"), buttons);
}
