// SPDX-License-Identifier: MIT
// The source of the selected scope, with each line's share.

class SourceView {
	constructor() {
		this.rows = new Rows("source", (row, index) => this.fillRow(row, index + 1));
		this.lines = Tree.named("line");
		this.sources = new Map(data.sources.map(source => [data.texts[source.file], source]));
		this.sampled = new Map();
		for (let node = 0; node < this.lines.size; node++) {
			const { kind, file, line } = this.lines.scope(node);

			if (kind !== "line")
				continue;
			if (!this.sampled.has(file))
				this.sampled.set(file, new Map());
			this.sampled.get(file).set(line, node);
		}
		this.showEvent();
	}

	// The other events and the metrics are in the tree, so that the text has room.
	showEvent() {
		this.columns = eventColumns(data.event, data.callers ? ["self", "total"] : ["self"]);
		this.rows.draw();
		byId("source-head").replaceChildren(
			...this.columns.map(column =>
				element("span", "number", columnHeading(column), { role: "columnheader" })),
			element("span", "line-number", "line", { role: "columnheader" }));
	}

	note(scope, source) {
		if (!scope.file)
			return scope.kind === "object" ? "" : "No source lines: this code has no debug information.";
		if (!source)
			return "Not in this page; give its directory to pfmon-report with --source-path.";
		return source.changed ? "Newer than the program, so lines may have moved." : scope.file;
	}

	show(scope) {
		const source = this.sources.get(scope.file);

		this.nodes = this.sampled.get(scope.file) ?? new Map();
		this.text = source?.lines ?? [];
		// A whole file opens at its hottest line, which is the first.
		this.current = scope.line || (this.nodes.keys().next().value ?? 1);
		byId("source-name").textContent = scope.file ? baseName(scope.file) : scope.label;
		byId("source-note").textContent = this.note(scope, source);
		this.rows.resize(this.text.length);
		this.rows.reveal(this.current - 1, true);
	}

	fillRow(row, line) {
		row.setAttribute("aria-current", line === this.current);
		row.append(...this.columns.map(column =>
				   numberCell(this.lines, this.nodes.get(line), column, "cell")),
			   element("span", "line-number", line, { role: "cell" }),
			   element("span", "text", this.text[line - 1], { role: "cell" }));
	}
}
