// SPDX-License-Identifier: MIT
// A long list of which only the rows in sight are in the document.

const ROW_HEIGHT = 22;
const HEAD_HEIGHT = 2 * ROW_HEIGHT;
const SPARE_ROWS = 20;

class Rows {
	constructor(name, makeRow) {
		this.scroller = byId(name);
		this.body = byId(`${name}-rows`);
		this.makeRow = makeRow;
		this.count = 0;
		this.scroller.addEventListener("scroll", () => this.follow());
		new ResizeObserver(() => this.follow()).observe(this.scroller);
	}

	get inSight() {
		return Math.floor((this.scroller.clientHeight - HEAD_HEIGHT) / ROW_HEIGHT);
	}

	get top() {
		return Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
	}

	resize(count) {
		this.count = count;
		this.body.replaceChildren();
		this.body.style.paddingTop = "0";
		this.body.style.height = `${count * ROW_HEIGHT}px`;
		this.scroller.setAttribute("aria-rowcount", count + 1);
	}

	draw() {
		const rows = [];

		this.first = Math.max(0, this.top - SPARE_ROWS);
		this.end = Math.min(this.count, this.top + this.inSight + 2 + SPARE_ROWS);
		for (let index = this.first; index < this.end; index++) {
			const row = element("div", "row", "", { role: "row", "aria-rowindex": index + 2 });

			this.makeRow(row, index);
			rows.push(row);
		}
		this.body.style.paddingTop = `${this.first * ROW_HEIGHT}px`;
		this.body.replaceChildren(...rows);
	}

	follow() {
		if (this.top < this.first || Math.min(this.count, this.top + this.inSight + 2) > this.end)
			this.draw();
	}

	// Scrolls no further than it must, or else to put the row in the middle.
	reveal(index, middle = false) {
		const above = index * ROW_HEIGHT < this.scroller.scrollTop;

		if (above || index >= this.top + this.inSight)
			this.scroller.scrollTop = ROW_HEIGHT * (index -
				(middle ? this.inSight >> 1 : above ? 0 : this.inSight - 1));
		this.draw();
	}
}

const eventColumns = (value, parts) => parts.map(part => ({ name: data.events[value].name, part, value }));

// The chosen event has a column for each part; the others and the metrics, for the first.
function numberColumns(parts) {
	const events = data.events.flatMap((event, value) =>
		eventColumns(value, value === data.event ? parts : parts.slice(0, 1)));

	return events.concat(data.metrics.map((metric, index) =>
		({ name: metric.name, part: parts[0], value: SAMPLES + 1 + index })));
}

const columnHeading = column => `${column.name}\n${column.part}`;

function numberCell(tree, node, column, role) {
	const value = node === undefined ? null : tree[column.part](node, column.value);
	const cell = element("span", "number", "", { role });

	if (column.value > SAMPLES) {
		cell.textContent = value === null ? "" : readable(value);
	} else if (value) {
		cell.textContent = percent(column.value, value);
		cell.title = amount(column.value, value) + (column.value !== SAMPLES_EVENT ? "" :
			`, from ${readable(tree[column.part](node, SAMPLES))} samples`);
		cell.classList.add("share");
		cell.style.setProperty("--share", `${share(column.value, value)}%`);
	}
	return cell;
}
