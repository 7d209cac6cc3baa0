// SPDX-License-Identifier: MIT
// The sortable, searchable tree.

const MAX_INDENT = 60;

class TreeView {
	constructor(onSelect) {
		this.onSelect = onSelect;
		this.rows = new Rows("tree", (row, index) => this.fillRow(row, this.visible[index]));
		this.query = "";
		byId("shape").addEventListener("change", () => this.show(byId("shape").value));
		byId("search").addEventListener("input", () => this.search(byId("search").value));
		byId("hot").addEventListener("click", () => this.followHotPath());
		this.rows.body.addEventListener("click", click => this.click(click));
		onKeys(byId("search"), { Enter: () => this.focus(), ArrowDown: () => this.focus() });
		onKeys(this.rows.scroller, {
			ArrowDown: () => this.move(1),
			ArrowUp: () => this.move(-1),
			PageDown: () => this.move(this.rows.inSight),
			PageUp: () => this.move(-this.rows.inSight),
			Home: () => this.move(-Infinity),
			End: () => this.move(Infinity),
			ArrowRight: () => this.goIn(),
			ArrowLeft: () => this.goOut(),
			Enter: () => this.toggle(this.selected),
			" ": () => this.toggle(this.selected),
			h: () => this.followHotPath(),
		});
	}

	focus() {
		this.rows.scroller.focus();
	}

	show(name) {
		const parts = { "top-down": ["total", "self"], "bottom-up": ["total"] }[name] ??
			(data.callers || name === "loop" || name === "inline" ? ["self", "total"] : ["self"]);

		byId("shape").value = name;
		this.name = name;
		this.tree = Tree.named(name);
		this.open = new Uint8Array(this.tree.size);
		this.parts = parts;
		this.selected = ROOT;
		this.sortByEvent();
		this.search(byId("search").value);
	}

	sortByEvent() {
		this.columns = numberColumns(this.parts);
		this.sortBy(this.columns.find(column => column.value === data.event), true);
	}

	// No column is by name.
	sortBy(column, descending) {
		const head = [...this.columns, undefined].map(each => {
			const cell = element("span", each ? "number" : "name", "", { role: "columnheader" });
			const button = element("button", "", each ? columnHeading(each) : "scope",
					       { type: "button", title: `Sort by ${each?.name ?? "name"}` });

			if (each === column)
				cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
			button.addEventListener("click", () => {
				this.sortBy(each, each === column ? !descending : each !== undefined);
				this.layOut();
				byId("tree-head").querySelector("[aria-sort] button").focus();
			});
			cell.append(button);
			return cell;
		});

		byId("tree-head").replaceChildren(...head);
		this.column = column;
		this.direction = descending ? -1 : 1;
	}

	sortedChildren(node) {
		const { tree, column, direction, found } = this;
		const key = column ? child => tree[column.part](child, column.value) ?? -Infinity :
			child => tree.scope(child).label;

		return tree.children(node).filter(child => !found || found[child])
			.map(child => [key(child), child])
			.sort(([a], [b]) => direction * ((a > b) - (a < b)))
			.map(([, child]) => child);
	}

	// Leaves what matches, the way to it (opened) and what is under it.
	search(query) {
		const { tree } = this, known = new Map(), matches = [];

		this.query = query.trim().toLowerCase();
		this.found = this.query ? new Uint8Array(tree.size) : null;
		if (this.query)
			this.open.fill(0);
		for (let node = 0, covered = 0; this.query && node < tree.size; node++) {
			const number = tree.scopeNumber(node);

			if (!known.has(number))
				known.set(number, this.matches(scopeAt(number)));
			if (!known.get(number))
				continue;
			matches.push(node);
			if (node >= covered)
				this.found.fill(1, node, covered = tree.ends[node]);
			for (let up = tree.parents[node]; up !== ROOT && !this.open[up]; up = tree.parents[up])
				this.open[up] = this.found[up] = 1;
		}
		byId("found").textContent = this.query ? `${readable(matches.length)} found` : "";
		this.layOut();
		if (matches.length)
			this.select(matches.reduce((best, node) =>
				tree.total(node, data.event) > tree.total(best, data.event) ? node : best));
		else if (!this.query)
			this.jumpTo(this.selected === ROOT ? this.visible[0] : this.selected);
	}

	// In a tree, a loop or a line is found through the function above it.
	matches(scope) {
		const flat = !this.name.includes("-");

		return [scope.label, flat && scope.name, flat && scope.file].some(text =>
			text && text.toLowerCase().includes(this.query));
	}

	layOut() {
		const pending = this.sortedChildren(ROOT).reverse();

		this.visible = [];
		while (pending.length) {
			const node = pending.pop();

			this.visible.push(node);
			if (this.open[node])
				for (const child of this.sortedChildren(node).reverse())
					pending.push(child);
		}
		this.rows.resize(this.visible.length);
		this.rows.draw();
	}

	labelOf(scope) {
		const label = element("span", `label ${scope.kind}`, scope.label);
		const at = this.query ? scope.label.toLowerCase().indexOf(this.query) : -1;
		const end = at + this.query.length;

		if (at >= 0)
			label.replaceChildren(scope.label.slice(0, at),
					      element("mark", "", scope.label.slice(at, end)),
					      scope.label.slice(end));
		return label;
	}

	whereabouts(scope) {
		if (scope.kind === "inline")
			return "inlined";
		if (scope.kind === "function")
			return (this.name === "loop" ? "outside loops, " : "") +
				(scope.object === scope.label ? "" : baseName(scope.object));
		return this.name === "top-down" ? "" : scope.name ?? "";
	}

	fillRow(row, node) {
		const { tree } = this, scope = tree.scope(node), depth = tree.depth(node);
		const name = element("span", "name", "", { role: "gridcell" });
		const branch = tree.hasChildren(node);
		const twisty = element("span", "twisty", branch ? (this.open[node] ? "▾" : "▸") : "",
				       { "aria-hidden": "true" });

		row.id = `node-${node}`;
		row.dataset.node = node;
		row.setAttribute("aria-level", depth);
		row.setAttribute("aria-selected", node === this.selected);
		if (branch)
			row.setAttribute("aria-expanded", this.open[node] === 1);
		twisty.style.marginLeft = `${12 * Math.min(depth - 1, MAX_INDENT)}px`;
		name.append(twisty, this.labelOf(scope), element("span", "where", this.whereabouts(scope)));
		row.append(...this.columns.map(column => numberCell(tree, node, column, "gridcell")), name);
	}

	select(node) {
		if (node === undefined || node === ROOT)
			return;
		this.selected = node;
		this.rows.reveal(this.visible.indexOf(node));
		this.rows.scroller.setAttribute("aria-activedescendant", `node-${node}`);
		this.onSelect(this.tree.scope(node));
	}

	// Opens the way to a node, and selects it.
	jumpTo(node) {
		for (let up = this.tree.parents[node] ?? ROOT; up !== ROOT; up = this.tree.parents[up])
			this.open[up] = 1;
		this.layOut();
		this.select(node);
	}

	// A click opens a row; it takes the arrow, or a second click, to close it.
	click({ target }) {
		const node = Number(target.closest(".row")?.dataset.node ?? ROOT);

		if (!this.open[node] || node === this.selected || target.matches(".twisty"))
			this.toggle(node);
		this.select(node);
	}

	toggle(node) {
		if (!this.tree.hasChildren(node))
			return;
		this.open[node] ^= 1;
		this.layOut();
	}

	move(rows) {
		const index = this.visible.indexOf(this.selected) + rows;

		this.select(this.visible[Math.max(0, Math.min(this.visible.length - 1, index))]);
	}

	goIn() {
		if (this.open[this.selected])
			this.move(1);
		else
			this.toggle(this.selected);
	}

	goOut() {
		if (this.open[this.selected])
			this.toggle(this.selected);
		else
			this.select(this.tree.parents[this.selected]);
	}

	followHotPath() {
		const total = node => this.tree.total(node, data.event);
		let node = this.found && !this.found[this.selected] ? ROOT : this.selected;

		for (let children; (children = this.sortedChildren(node)).length;)
			node = children.reduce((best, child) => total(child) > total(best) ? child : best);
		this.jumpTo(node);
	}
}
