// SPDX-License-Identifier: MIT
// The profile, as html.c wrote it, and what every view needs to show it.
// All of the user's text reaches the page through textContent, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const KINDS = ["object", "file", "function", "inline", "loop", "line"];
const SCOPE_FIELDS = 6;
// A node has a value for each event, the samples of one, and a value for each metric.
const SAMPLES = data.events.length;
const SAMPLES_EVENT = data.event;
const VALUES = SAMPLES + 1 + data.metrics.length;
const NODE_FIELDS = 2 + 2 * VALUES;
const ROOT = -1;

const byId = id => document.getElementById(id);

function element(tag, className = "", text = "", attributes = {}) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.textContent = text;
	for (const [name, value] of Object.entries(attributes))
		made.setAttribute(name, value);
	return made;
}

function scopeAt(number) {
	const [kind, label, name, file, line, object] =
		data.scopes.slice(number * SCOPE_FIELDS, (number + 1) * SCOPE_FIELDS);

	return { kind: KINDS[kind], label: data.texts[label], name: data.texts[name],
		 file: data.texts[file], line, object: data.texts[object] };
}

const baseName = path => path.slice(path.lastIndexOf("/") + 1);

// Nodes are numbered depth first, so a node's descendants are those up to its end.
class Tree {
	constructor(fields) {
		const open = [];

		this.fields = fields;
		this.size = fields.length / NODE_FIELDS;
		this.parents = new Int32Array(this.size);
		this.ends = new Int32Array(this.size).fill(this.size);
		for (let node = 0; node < this.size; node++) {
			while (open.length >= this.depth(node))
				this.ends[open.pop()] = node;
			this.parents[node] = open.length ? open[open.length - 1] : ROOT;
			open.push(node);
		}
	}

	static named(name) {
		return Tree.made[name] ??= new Tree(data.trees[name]);
	}

	depth(node) { return node === ROOT ? 0 : this.fields[node * NODE_FIELDS]; }
	scopeNumber(node) { return this.fields[node * NODE_FIELDS + 1]; }
	scope(node) { return scopeAt(this.scopeNumber(node)); }
	self(node, value) { return this.fields[node * NODE_FIELDS + 2 + value]; }
	total(node, value) { return this.fields[node * NODE_FIELDS + 2 + VALUES + value]; }
	hasChildren(node) { return this.ends[node] > node + 1; }

	children(node) {
		const end = node === ROOT ? this.size : this.ends[node], found = [];

		for (let child = node + 1; child < end; child = this.ends[child])
			found.push(child);
		return found;
	}
}

Tree.made = {};

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const fractional = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

const readable = value => (Math.abs(value) >= 1000 ? whole : fractional).format(value);
const share = (event, value) => 100 * value / (data.events[event].attributed || 1);
const percent = (event, value) => `${share(event, value).toFixed(1)}%`;

function amount(event, value) {
	const { scale, unit } = data.events[event];

	return readable(value * scale) + (unit ? ` ${unit}` : "");
}

const weight = (event, value) =>
	`${percent(event, value)} of ${data.events[event].name}, ${amount(event, value)}`;

// Runs the handler for the key, if there is one.
function onKeys(target, handlers) {
	target.addEventListener("keydown", key => {
		if (key.target !== target || key.ctrlKey || key.metaKey || key.altKey ||
		    !Object.hasOwn(handlers, key.key))
			return;
		key.preventDefault();
		handlers[key.key]();
	});
}
