// The flame graph, with its root at the top. It has elements only for frames that can be seen.
/* global CallNode, Tally, byId, countOf, make */
/* exported FlameView */
"use strict";

const NARROWEST_PIXELS = 2;
const NARROWEST_LABEL_PIXELS = 28;
const MOST_BOXES = 8000;
const TOOLTIP_GAP = 14;

/**
 * With `rest`, it stands for that many children of the node that are too narrow to show.
 * @typedef {{node: CallNode, tally: Tally, row: number, left: number, width: number, rest?: number}} Box
 */

/**
 * From 0 to 1, so that neighbours differ.
 * @param {string} name
 */
function shadeOf(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 24) / 255;
}

/** @param {Box} box */
function labelOf({ node, rest }) {
	if (rest)
		return countOf(rest, "narrow frame");
	return node.frame ? node.frame.func.name : "all";
}

/**
 * Positions are shares of the whole width.
 * @param {CallNode} focus
 * @param {number} narrowest
 * @returns {Box[]}
 */
function layOut(focus, narrowest) {
	/** @type {Box[]} */
	const boxes = focus.lineage.map(node => ({ node, tally: node.tally, row: node.depth, left: 0, width: 1 }));
	for (let index = focus.depth; index < boxes.length; index++) {
		const { node, rest } = boxes[index];
		let left = boxes[index].left;
		const narrow = { node, tally: new Tally(), row: node.depth + 1, rest: 0 };
		for (const child of rest ? [] : node.children) {
			const width = child.tally.cost / focus.tally.cost;
			if (width >= narrowest) {
				boxes.push({ node: child, tally: child.tally, row: child.depth, left, width });
				left += width;
			} else {
				narrow.tally.add(child.tally);
				narrow.rest++;
			}
		}
		const width = narrow.tally.cost / focus.tally.cost;
		if (width >= narrowest)
			boxes.push({ ...narrow, left, width });
		if (boxes.length > MOST_BOXES && narrowest < 0.1)
			return layOut(focus, 2 * narrowest);
	}
	return boxes;
}

class FlameView {
	/** @param {Profile} profile @param {Wording} wording @param {(func: Func) => void} choose */
	constructor(profile, wording, choose) {
		this.profile = profile;
		this.wording = wording;
		this.element = byId("flame");
		this.focus = new CallNode(profile, false);
		/** @type {Map<EventTarget | null, Box>} */
		this.boxes = new Map();
		/** @type {Set<Func> | null} */
		this.matches = null;
		/** @type {Func | null} */
		this.chosen = null;

		this.element.addEventListener("click", event => {
			const box = this.boxes.get(event.target);
			if (box)
				this.zoomTo(box.node);
			if (box && box.node.frame && box.node.frame.kind !== "thread")
				choose(box.node.frame.func);
		});
		this.element.addEventListener("mousemove", event => this.showTooltip(event));
		this.element.addEventListener("mouseleave", () => { byId("tooltip").hidden = true; });
		byId("reset-zoom").addEventListener("click", () => this.resetZoom());
		byId("top-down").addEventListener("click", () => this.turn(false));
		byId("inverted").addEventListener("click", () => this.turn(true));
		window.addEventListener("resize", () => this.zoomTo(this.focus));
		this.drawLegend();
	}

	drawLegend() {
		const kinds = new Set(this.profile.frames.map(frame => frame.kind));
		const entries = this.profile.noise ?
			[["dearer", "grew"], ["cheaper", "shrank"], ["same", "within noise"]] :
			[["user", "user"], ["inlined", "inlined"], ["jit", "JIT"], ["kernel", "kernel"],
				["blocked", "blocked"], ["preempted", "pre-empted"]].filter(([kind]) => kinds.has(kind));
		byId("legend").append(...entries.map(([kind, text]) => make("span", "", make("i", `is-${kind}`), text)),
			this.profile.noise ? "Widths are both runs together." : "");
	}

	/** After the profile's scope has changed. It keeps as much of the zoom as still exists. */
	refresh() {
		this.zoomTo(new CallNode(this.profile, this.focus.isInverted).find(this.focus));
	}

	/** @param {boolean} isInverted */
	turn(isInverted) {
		byId("top-down").setAttribute("aria-pressed", String(!isInverted));
		byId("inverted").setAttribute("aria-pressed", String(isInverted));
		this.zoomTo(new CallNode(this.profile, isInverted));
	}

	resetZoom() {
		this.zoomTo(this.focus.lineage[0]);
	}

	/** @param {CallNode} focus */
	zoomTo(focus) {
		const pixels = this.element.clientWidth || 1;
		const boxes = layOut(focus, NARROWEST_PIXELS / pixels);
		const drawn = document.createDocumentFragment();
		this.focus = focus;
		this.boxes = new Map(boxes.map(box => [drawn.appendChild(this.draw(box, pixels)), box]));
		this.element.style.setProperty("--rows", String(boxes[boxes.length - 1].row + 1));
		this.element.replaceChildren(drawn);
		byId("reset-zoom").hidden = !focus.parent;
		byId("tooltip").hidden = true;
		this.mark();
	}

	/** @param {Box} box @param {number} pixels */
	draw(box, pixels) {
		const { node, tally } = box;
		const label = labelOf(box);
		const kind = this.profile.noise ? this.wording.trend(tally) : node.frame ? node.frame.kind : "thread";
		const shade = this.profile.noise ? Math.abs(tally.delta) / Math.max(...tally.costs, 1) : shadeOf(label);
		const element = make("div", `frame is-${box.rest ? "rest" : kind}`,
			box.width * pixels >= NARROWEST_LABEL_PIXELS ? label : "");
		element.classList.toggle("above", box.row < this.focus.depth);
		element.style.cssText =
			`left: ${100 * box.left}%; width: ${100 * box.width}%; --row: ${box.row}; --shade: ${shade}`;
		return element;
	}

	/** Shows `matches` and `chosen`. */
	mark() {
		this.element.classList.toggle("searching", this.matches !== null);
		this.boxes.forEach(({ node, rest }, target) => {
			const { classList } = /** @type {Element} */ (target);
			const func = node.frame && !rest ? node.frame.func : null;
			classList.toggle("match", Boolean(func && this.matches && this.matches.has(func)));
			classList.toggle("chosen", Boolean(func && func === this.chosen));
		});
	}

	/** @param {MouseEvent} event */
	showTooltip(event) {
		const box = this.boxes.get(event.target);
		const tooltip = byId("tooltip");
		tooltip.hidden = !box;
		if (!box)
			return;
		const frame = box.rest ? null : box.node.frame;
		const place = frame ? [frame.func.binary, frame.kind === "inlined" ? "inlined" : ""] : [];
		tooltip.replaceChildren(make("b", "", labelOf(box)), make("p", "note", place.filter(Boolean).join(", ")),
			make("p", "", this.wording.summary(box.tally)));
		const room = document.documentElement;
		const x = Math.min(event.clientX + TOOLTIP_GAP, room.clientWidth - tooltip.offsetWidth - TOOLTIP_GAP);
		const below = event.clientY + TOOLTIP_GAP;
		const y = below + tooltip.offsetHeight > room.clientHeight ?
			event.clientY - TOOLTIP_GAP - tooltip.offsetHeight : below;
		tooltip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
	}
}
