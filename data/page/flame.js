// The flame graph: zoom, pointer and keys. What frames mean is up to its `Subject`.
import { neutralFrameColor } from "./colors.js";
import { buttonGroup, byId, element, handleKey } from "./dom.js";
import { formatPercent } from "./format.js";
import { Layout } from "./layout.js";
import { FRAME_HEIGHT, Painter } from "./paint.js";
import { Frame, FrameTree } from "./tree.js";

/**
 * @typedef {object} Subject
 * @property {Float64Array} times by node of the stack tree; they give the widths
 * @property {Float64Array} otherTimes
 * @property {(frame: Frame) => string} color
 * @property {(frame: Frame) => string} describe its numbers
 */

const ROWS_AHEAD = 100;
const TIP_DISTANCE = 14;

export class Flame {
  /**
   * @param {Profile} profile
   * @param {Subject} subject
   * @param {(func: Func) => void} onChoose
   */
  constructor(profile, subject, onChoose) {
    this.profile = profile;
    this.subject = subject;
    this.onChoose = onChoose;
    this.view = byId("flame");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
    this.tree = new FrameTree(profile, false, subject.times, subject.otherTimes);
    this.zoomed = this.current = this.tree.root;
    this.layout = new Layout(this.tree, this.zoomed, 0);
    /** @type {Uint8Array | null} By function; null while nothing is searched for. */
    this.matches = null;
    this.setDirection = buttonGroup("direction", (value) => this.rebuild(value === "bottom-up"));
    this.listen();
  }

  listen() {
    this.view.addEventListener("scroll", () => this.draw());
    this.view.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("mousemove", (event) => this.showTip(event));
    this.canvas.addEventListener("mouseleave", () => (byId("tip").hidden = true));
    this.canvas.addEventListener("click", (event) => this.choose(this.frameUnder(event)));
    byId("unzoom").addEventListener("click", () => this.zoom(this.tree.root));
    new ResizeObserver(() => this.arrange()).observe(this.view);
  }

  /** @param {Subject} subject */
  show(subject) {
    this.subject = subject;
    this.rebuild(this.tree.bottomUp);
  }

  /** @param {boolean} bottomUp */
  rebuild(bottomUp) {
    const turned = bottomUp !== this.tree.bottomUp;
    this.tree = new FrameTree(this.profile, bottomUp, this.subject.times, this.subject.otherTimes);
    this.zoom(turned ? this.tree.root : this.tree.counterpart(this.zoomed));
    this.search(this.matches);
  }

  turn() {
    this.setDirection(this.tree.bottomUp ? "top-down" : "bottom-up");
  }

  /** @param {Uint8Array | null} matches */
  search(matches) {
    this.matches = matches;
    const ns = matches ? this.tree.timeThrough((func) => matches[func] > 0) : 0;
    byId("matched").textContent = matches ? `${formatPercent(ns, this.tree.root.ns)} matched` : "";
    this.draw();
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = this.current = frame;
    byId("unzoom").hidden = !frame.parent;
    this.arrange();
    this.moveTo(frame);
  }

  /** @param {Frame | undefined} frame */
  choose(frame) {
    if (!frame) return;
    byId("tip").hidden = true;
    if (frame.parent) this.onChoose(this.profile.functions[frame.func]);
    this.zoom(frame);
  }

  arrange() {
    this.layout = new Layout(this.tree, this.zoomed, this.view.clientWidth);
    this.draw();
  }

  /**
   * @param {number} depth
   * @returns {number} the height of the rows that are known once that one is
   */
  extendTo(depth) {
    this.layout.row(depth + ROWS_AHEAD);
    const height = this.layout.rows.length * FRAME_HEIGHT;
    byId("flame-extent").style.height = `${height}px`;
    return height;
  }

  /** @param {Frame} frame */
  look(frame) {
    const func = this.profile.functions[frame.func];
    const unmatched = this.matches !== null && !this.matches[frame.func];
    return {
      color: func && !unmatched ? this.subject.color(frame) : neutralFrameColor(),
      label: func ? func.label : "all",
      faint: unmatched || frame.depth < this.zoomed.depth,
      outlined: frame === this.current && frame.depth > 0,
    };
  }

  draw() {
    const { clientWidth, clientHeight } = this.view;
    if (!clientWidth) return;
    const height = this.extendTo(Math.ceil((this.view.scrollTop + clientHeight) / FRAME_HEIGHT));
    const { scrollTop } = this.view;
    const painter = new Painter(this.canvas, clientWidth, Math.min(height, clientHeight));
    const first = Math.floor(scrollTop / FRAME_HEIGHT);
    for (let depth = first; depth * FRAME_HEIGHT < scrollTop + clientHeight; depth++) {
      const top = depth * FRAME_HEIGHT - scrollTop;
      for (const box of this.layout.row(depth)) painter.box(box, top, this.look(box.frame));
      for (const crowd of this.layout.crowds[depth] || []) painter.crowd(crowd, top);
    }
  }

  /** @param {Frame} frame */
  caption(frame) {
    const func = this.profile.functions[frame.func];
    const facts = [this.subject.describe(frame)];
    if (func) facts.push(func.module.name);
    if (frame.estimated) facts.push("estimated path");
    return [element("code", "", func ? func.name : "all"), element("span", "", facts.join(" · "))];
  }

  /** @param {Frame | null | undefined} frame */
  moveTo(frame) {
    if (!frame) return;
    this.current = frame;
    this.extendTo(frame.depth);
    const highest = (frame.depth + 3) * FRAME_HEIGHT - this.view.clientHeight;
    const lowest = (frame.depth - 1) * FRAME_HEIGHT;
    this.view.scrollTop = Math.min(lowest, Math.max(highest, this.view.scrollTop));
    byId("flame-status").replaceChildren(...this.caption(frame));
    this.draw();
  }

  /** @param {MouseEvent} event */
  frameUnder({ offsetX, offsetY }) {
    return this.layout.frameAt(Math.floor((offsetY + this.view.scrollTop) / FRAME_HEIGHT), offsetX);
  }

  /** @param {MouseEvent} event */
  showTip(event) {
    const frame = this.frameUnder(event);
    const tip = byId("tip");
    tip.hidden = !frame;
    this.canvas.style.cursor = frame ? "pointer" : "";
    if (!frame) return;
    tip.replaceChildren(...this.caption(frame));
    const left = Math.min(event.clientX, innerWidth - tip.offsetWidth - 2 * TIP_DISTANCE);
    const top = Math.min(event.clientY, innerHeight - tip.offsetHeight - 2 * TIP_DISTANCE);
    tip.style.transform = `translate(${left + TIP_DISTANCE}px, ${top + TIP_DISTANCE}px)`;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const { layout, current, zoomed } = this;
    handleKey(event, {
      ArrowUp: () => this.moveTo(current.parent),
      ArrowDown: () => this.moveTo(layout.widestChild(current)),
      ArrowLeft: () => this.moveTo(layout.beside(current, -1)),
      ArrowRight: () => this.moveTo(layout.beside(current, 1)),
      Home: () => this.moveTo(this.tree.root),
      End: () => this.moveTo(layout.deepest(current)),
      Enter: () => this.choose(current),
      Backspace: () => this.zoom(zoomed.parent || zoomed),
      Escape: () => zoomed.parent !== null && this.zoom(this.tree.root),
    });
  }
}
