// SPDX-License-Identifier: MIT
// The summary, and what ties the views together.

function figure(name, value, ...notes) {
	const card = element("div");

	card.append(element("dt", "", name),
		    ...[value, ...notes].filter(Boolean).map(text => element("dd", "", text)));
	return card;
}

function interval({ low, high }, format) {
	if (low === null)
		return "no interval";
	return low === high ? "exact" : `95%: ${format(low)} to ${format(high)}`;
}

function eventFigure(event, index) {
	const format = value => amount(index, value), counted = event.value !== null;
	const coverage = event.coverage < 1 ? `, counted ${(100 * event.coverage).toFixed(1)}% of the time` : "";

	return figure(event.name, counted ? format(event.value) : "not counted",
		      counted && interval(event, format) + coverage,
		      event.period === null ? "read at each sample" :
		      `samples ${readable(event.samples)} · lost ${readable(event.lost)} · ` +
		      `throttled ${event.throttled_exact ? "" : "at least "}${readable(event.throttled)}`,
		      event.attributed > 0 && event.attributed < event.value &&
		      `shares are of the ${format(event.attributed)} sampled`);
}

function metricFigure(metric) {
	if (metric.value === null)
		return figure(metric.name, "not available", metric.reason, metric.expression);
	return figure(metric.name, readable(metric.value), interval(metric, readable), metric.expression);
}

function showSummary() {
	document.title = `${data.command || "profile"} - pfmon`;
	byId("command").textContent = data.command;
	byId("machine").textContent =
		[`${readable(data.elapsed_ns / 1e9)} s`, data.host, data.cpu].filter(Boolean).join(" · ");
	byId("figures").append(...data.events.map(eventFigure), ...data.metrics.map(metricFigure));
	byId("warnings").append(...data.warnings.map(text => element("li", "", text)));
	byId("event").append(...data.events.map(event => element("option", "", event.name)));
	byId("event").selectedIndex = data.event;
}

const tabs = [...document.querySelectorAll("[role=tab]")];

function showTab(chosen) {
	for (const tab of tabs) {
		tab.setAttribute("aria-selected", tab === chosen);
		tab.tabIndex = tab === chosen ? 0 : -1;
		byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
	}
}

function setUpTabs() {
	tabs.forEach((tab, index) => {
		const step = by => () => {
			const next = tabs[(index + by + tabs.length) % tabs.length];

			showTab(next);
			next.focus();
		};

		tab.addEventListener("click", () => showTab(tab));
		onKeys(tab, { ArrowLeft: step(-1), ArrowRight: step(1) });
	});
	showTab(tabs[0]);
}

function setUpTheme() {
	const preference = matchMedia("(prefers-color-scheme: dark)");
	const { classList } = document.documentElement;

	classList.toggle("dark", preference.matches);
	preference.addEventListener("change", () => classList.toggle("dark", preference.matches));
	byId("theme").addEventListener("click", () => classList.toggle("dark"));
}

function start() {
	const source = new SourceView(), tree = new TreeView(scope => source.show(scope));
	const ranks = new RanksView();
	const flame = new FlameView(node => {
		showTab(tabs[0]);
		byId("search").value = "";
		tree.show("top-down");
		tree.jumpTo(node);
		tree.focus();
	});

	setUpTheme();
	setUpTabs();
	showSummary();
	tree.show("top-down");
	ranks.draw();
	byId("event").addEventListener("change", () => {
		data.event = byId("event").selectedIndex;
		tree.sortByEvent();
		tree.layOut();
		source.showEvent();
		flame.zoom(ROOT);
		ranks.draw();
	});
	document.addEventListener("keydown", key => {
		if (key.key !== "/" || key.target === byId("search"))
			return;
		key.preventDefault();
		showTab(tabs[0]);
		byId("search").focus();
	});
}

start();
