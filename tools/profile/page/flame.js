// SPDX-License-Identifier: MIT
// The top-down tree as a flame graph, with callers above.

const MIN_FRAME_PIXELS = 2;

class FlameView {
	constructor(onShow) {
		this.graph = byId("flame-graph");
		this.tree = Tree.named("top-down");
		this.top = ROOT;
		this.current = ROOT;
		this.graph.addEventListener("click", ({ target }) => {
			if (target.dataset.node)
				this.zoom(Number(target.dataset.node));
		});
		this.graph.addEventListener("mouseover", ({ target }) =>
			this.describe(Number(target.dataset.node ?? this.current)));
		byId("flame-reset").addEventListener("click", () => this.zoom(ROOT));
		byId("flame-show").addEventListener("click", () => onShow(this.current));
		new ResizeObserver(() => this.draw()).observe(this.graph);
		onKeys(this.graph, {
			ArrowDown: () => this.goTo(this.children(this.current)[0]),
			ArrowUp: () => this.goTo(this.tree.parents[this.current]),
			ArrowLeft: () => this.goAlong(-1),
			ArrowRight: () => this.goAlong(1),
			Enter: () => this.zoom(this.current),
			Escape: () => this.zoom(ROOT),
		});
	}

	total(node) {
		return node === ROOT ? data.events[data.event].attributed : this.tree.total(node, data.event);
	}

	label(node) {
		return node === ROOT ? "all" : this.tree.scope(node).label;
	}

	children(node) {
		return this.tree.children(node).filter(child => this.total(child))
			.sort((a, b) => this.total(b) - this.total(a));
	}

	// Functions are warm, loops violet and lines blue; a name keeps its shade.
	hue(node) {
		const { kind, label } = node === ROOT ? { label: "" } : this.tree.scope(node);
		const shade = [...label].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 997, 0);

		return ({ loop: 255, line: 195 }[kind] ?? 8) + shade % 36;
	}

	frame(node, left, width, above) {
		const frame = element("div", above ? "frame above" : "frame", this.label(node));

		frame.dataset.node = node;
		frame.classList.toggle("current", node === this.current);
		frame.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; ` +
			`top: ${ROW_HEIGHT * this.tree.depth(node)}px; --hue: ${this.hue(node)}`;
		return frame;
	}

	draw() {
		const frames = document.createDocumentFragment(), pending = [[this.top, 0]];
		const full = this.total(this.top) || 1;

		if (!this.graph.clientWidth)
			return;
		for (let node = this.top; node !== ROOT;) {
			node = this.tree.parents[node];
			frames.append(this.frame(node, 0, 1, true));
		}
		while (pending.length) {
			let [node, left] = pending.pop();

			frames.append(this.frame(node, left, this.total(node) / full, false));
			for (const child of this.children(node)) {
				const width = this.total(child) / full;

				if (width * this.graph.clientWidth < MIN_FRAME_PIXELS)
					break;
				pending.push([child, left]);
				left += width;
			}
		}
		this.graph.replaceChildren(frames);
		this.describe(this.current);
	}

	describe(node) {
		byId("flame-note").textContent = `${this.label(node)}: ${weight(data.event, this.total(node))}`;
	}

	zoom(node) {
		this.top = node;
		this.current = node;
		this.draw();
	}

	// Zooms if the frame is not among those drawn.
	goTo(node) {
		const frame = this.graph.querySelector(`[data-node="${node}"]:not(.above)`);

		if (node === undefined)
			return;
		if (!frame) {
			this.zoom(node);
			return;
		}
		this.current = node;
		this.graph.querySelector(".current")?.classList.remove("current");
		frame.classList.add("current");
		frame.scrollIntoView({ block: "nearest" });
		this.describe(node);
	}

	goAlong(step) {
		const siblings = this.current === ROOT ? [] : this.children(this.tree.parents[this.current]);

		this.goTo(siblings[siblings.indexOf(this.current) + step]);
	}
}
