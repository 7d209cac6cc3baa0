// SPDX-License-Identifier: MIT
// A bar for each rank, and for each thread of the chosen rank.

const MAX_BARS = 512;
const MAX_LABELLED_BARS = 32;
const NO_RANK = -1;

class BarChart {
	constructor(name, onSelect = () => {}) {
		this.name = name;
		this.chart = byId(`${name}-chart`);
		[this.caption, this.note] = byId(`${name}-figure`).querySelectorAll(".note");
		this.onSelect = onSelect;
		this.chart.addEventListener("click", ({ target }) =>
			this.select([...this.chart.children].indexOf(target.closest(".bar"))));
		onKeys(this.chart, {
			ArrowLeft: () => this.select(this.selected - 1),
			ArrowRight: () => this.select(this.selected + 1),
			Home: () => this.select(0),
			End: () => this.select(this.items.length - 1),
		});
	}

	// Of too many items, each bar is the highest of some neighbours, so that no peak is lost.
	show(all, prefix) {
		const highest = items => items.reduce((a, b) => b.value > a.value ? b : a);
		const peak = highest(all), each = Math.ceil(all.length / MAX_BARS);
		const mean = all.reduce((sum, item) => sum + item.value, 0) / all.length;

		this.items = [];
		for (let i = 0; i < all.length; i += each)
			this.items.push(highest(all.slice(i, i + each)));
		this.chart.style.setProperty("--mean", `${100 * mean / (peak.value || 1)}%`);
		this.chart.replaceChildren(...this.items.map((item, index) => {
			const text = `${item.title}: ${weight(data.event, item.value)}`;
			const bar = element("div", "bar", "", { role: "option", title: text, "aria-label": text,
								id: `${this.name}-${index}` });

			bar.style.setProperty("--share", `${100 * item.value / (peak.value || 1)}%`);
			if (all.length <= MAX_LABELLED_BARS)
				bar.append(element("span", "", item.label));
			return bar;
		}));
		this.caption.textContent = `${prefix}${readable(all.length)} with samples; ` +
			`mean ${amount(data.event, mean)}, highest ${amount(data.event, peak.value)}, ` +
			`imbalance ${(peak.value / (mean || 1)).toFixed(2)}` +
			(each > 1 ? `; each bar is the highest of ${each}` : "");
		this.select(this.items.indexOf(peak));
	}

	select(index) {
		const bar = this.chart.children[index];

		if (!bar)
			return;
		this.selected = index;
		for (const each of this.chart.children)
			each.setAttribute("aria-selected", each === bar);
		this.chart.setAttribute("aria-activedescendant", bar.id);
		this.note.textContent = bar.title;
		this.onSelect(this.items[index]);
	}
}

class RanksView {
	constructor() {
		this.threads = new BarChart("thread");
		this.ranks = new BarChart("rank", rank => this.threads.show(rank.threads,
			rank.label === NO_RANK ? "" : `of rank ${rank.label}: `));
	}

	draw() {
		const ranks = new Map();

		for (const [number, host, tid, name, ...values] of data.threads) {
			const value = values[data.event];

			if (!value)
				continue;
			if (!ranks.has(number))
				ranks.set(number, { label: number, value: 0, threads: [],
						    title: `rank ${number} on ${data.texts[host]}` });
			ranks.get(number).value += value;
			ranks.get(number).threads.push({ label: tid, value,
							 title: `thread ${tid} (${data.texts[name]})` });
		}
		for (const rank of ranks.values())
			rank.threads.sort((a, b) => a.label - b.label);
		byId("rank-figure").hidden = !ranks.size || (ranks.size === 1 && ranks.has(NO_RANK));
		byId("thread-figure").hidden = !ranks.size;
		if (ranks.size)
			this.ranks.show([...ranks.values()].sort((a, b) => a.label - b.label), "");
	}
}
