// Paints the rows of a flame graph on a canvas.
import { neutralFrameColor, themeColor } from "./colors.js";

export const FRAME_HEIGHT = 20;
const TEXT_MARGIN = 4;
const SHORTEST_LABEL = 3; // characters
const HATCH_SIZE = 7;

/** @typedef {{color: string, label: string, faint: boolean, outlined: boolean}} Look */

/** @param {CanvasRenderingContext2D} context */
function hatchPattern(context) {
  const tile = document.createElement("canvas");
  tile.width = tile.height = HATCH_SIZE;
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.strokeStyle = themeColor("--hatch");
  pen.moveTo(0, HATCH_SIZE);
  pen.lineTo(HATCH_SIZE, 0);
  pen.stroke();
  return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/** Paints one picture; make a new one for the next. */
export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} width
   * @param {number} height
   */
  constructor(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `12px ${themeColor("--mono")}`;
    this.context.textBaseline = "middle";
    this.context.lineWidth = 2;
    this.characterWidth = this.context.measureText("m").width;
    this.textColor = this.context.strokeStyle = themeColor("--frame-text");
    this.hatch = hatchPattern(this.context);
  }

  /**
   * @param {string} label
   * @param {number} left
   * @param {number} top
   * @param {number} width
   */
  label(label, left, top, width) {
    const room = width - 2 * TEXT_MARGIN;
    const length = Math.floor(room / this.characterWidth);
    if (length < SHORTEST_LABEL) return;
    // The end of a qualified name says more than its namespace.
    const bare = label.length > length ? label.replace(/^[\w:]+::/, "") : label;
    const text = bare.length > length ? `${bare.slice(0, length - 1)}…` : bare;
    this.context.fillStyle = this.textColor;
    this.context.fillText(text, left + TEXT_MARGIN, top + FRAME_HEIGHT / 2, room);
  }

  /**
   * @param {{left: number, width: number}} crowd
   * @param {number} top
   */
  crowd({ left, width }, top) {
    this.context.fillStyle = neutralFrameColor();
    this.context.fillRect(left, top, width, FRAME_HEIGHT / 3);
  }

  /**
   * @param {import("./layout.js").Box} box
   * @param {number} top
   * @param {Look} look
   */
  box({ frame, left, width }, top, look) {
    const { context } = this;
    const inner = width > 2 ? width - 1 : width;
    context.globalAlpha = look.faint ? 0.4 : 1;
    for (const fill of frame.estimated ? [look.color, this.hatch] : [look.color]) {
      context.fillStyle = fill;
      context.fillRect(left, top, inner, FRAME_HEIGHT - 1);
    }
    context.globalAlpha = look.faint ? 0.7 : 1;
    this.label(look.label, left, top, width);
    context.globalAlpha = 1;
    if (look.outlined) context.strokeRect(left + 1, top + 1, inner - 2, FRAME_HEIGHT - 3);
  }
}
