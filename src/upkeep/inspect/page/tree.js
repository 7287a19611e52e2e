"use strict";
// The tree from the metadata file, through the snapshot and its manifests, to the files.

const OPEN_FILES = 12; // so few are all shown at first

class FileTree {
  constructor(table) {
    this.table = table;
    const count = table.totals.data_files + table.totals.delete_files;
    const manifests = table.manifests;
    this.open = new Set(count <= OPEN_FILES || manifests.length === 1 ? manifests : []);
    this.list = new LongList(byId("tree"), (item) => this.render(item), (item) => this.toggle(item));
    this.groups = manifests.map((manifest) => ({ manifest, files: manifest.files }));
    byId("filter").oninput = () => this.filter(byId("filter").value);
    this.show();
  }

  // Shows only the files that pass `test`, or else those whose path or partition has `text`.
  filter(text, test) {
    const { manifests, partitions } = this.table;
    const wanted = text.toLowerCase();
    const isNamed = partitions.map(({ name }) => name.toLowerCase().includes(wanted));
    test ??= (file) => isNamed[file.partition] || file.path.toLowerCase().includes(wanted);
    this.groups = manifests.map((manifest) => ({ manifest, files: manifest.files.filter(test) }));
    if (text) this.groups = this.groups.filter(({ files }) => files.length > 0);
    this.open = new Set(text ? manifests : []);
    const count = this.groups.reduce((sum, { files }) => sum + files.length, 0);
    fill(byId("matches"), text && `${several(count, "file")} found`);
    byId("tree").scrollTop = 0;
    this.show();
  }

  goTo(text, test) {
    byId("filter").value = text;
    this.filter(text, test);
    byId("files").scrollIntoView({ block: "nearest" });
  }

  toggle({ manifest }) {
    if (!this.open.delete(manifest)) this.open.add(manifest);
    this.show();
  }

  show() {
    const { table } = this;
    const snapshot = table.snapshots.find(({ id }) => id === table.snapshot_id);
    const items = [{ label: "metadata", depth: 0, location: table.metadata_file }];
    if (snapshot) {
      items.push({ label: `snapshot ${snapshot.id}`, depth: 1, location: snapshot.manifest_list });
    }
    for (const group of this.groups) {
      items.push(group);
      if (this.open.has(group.manifest)) for (const file of group.files) items.push(file);
    }
    this.list.show(items);
  }

  row(depth, before, location, ...after) {
    const path = clipped("span.mono.grow", relative(this.table, location), location);
    const row = element("div.row", before, path, ...after);
    row.style.paddingLeft = `${8 + 18 * depth}px`;
    return row;
  }

  figures({ rows, bytes }) {
    return [element("span.figure.quiet", several(rows, "row")), element("span.figure.short.quiet", size(bytes))];
  }

  render(item) {
    if (item.label) return this.row(item.depth, element("span.chip", item.label), item.location);
    return item.manifest ? this.renderManifest(item) : this.renderFile(item);
  }

  renderManifest({ manifest, files }) {
    const isOpen = this.open.has(manifest);
    const isData = manifest.content === "data";
    const total = (key) => files.reduce((sum, file) => sum + file[key], 0);
    const before = [
      element("span.twist", files.length > 0 && (isOpen ? "▾" : "▸")),
      coloured(isData ? "blue" : "red", element("span.chip", isData ? "manifest" : "delete manifest")),
    ];
    const count = element("span.quiet", several(files.length, "file"));
    const row = this.row(2, before, manifest.path, count, this.figures({ rows: total("rows"), bytes: total("bytes") }));
    if (files.length === 0) return row;
    row.setAttribute("role", "button");
    row.setAttribute("aria-expanded", isOpen);
    return row;
  }

  renderFile(file) {
    const { name } = this.table.partitions[file.partition];
    const notes = [
      file.content !== "data" && file.content,
      file.deleted_rows > 0 && `${percent(file.deleted_rows, file.rows)} deleted`,
      file.has_equality_deletes && "equality deletes apply",
    ];
    return this.row(
      4,
      null,
      file.path,
      name && !file.path.includes(name) && clipped("span.chip", name),
      notes.filter(Boolean).map((note) => coloured("red", element("span.chip", note))),
      this.figures(file),
    );
  }
}
