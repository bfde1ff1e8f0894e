// Columns that several tables have.
import { moduleColor } from "./colors.js";
import { bar, element, swatch, withAttributes } from "./dom.js";
import { formatCalls, formatPercent } from "./format.js";

/**
 * @param {Func} func
 * @param {string} note
 */
export function functionName(func, note = "") {
  const name = withAttributes(element("code", "", func.label), { title: func.name });
  const tag = note && element("span", "tag", note);
  return element("span", "named", swatch(moduleColor(func.module)), name, tag);
}

/** @type {Column<Func>} */
export const FUNCTION_COLUMN = {
  title: "Function",
  style: "name",
  show: (func) => functionName(func),
  key: (func) => func.label.toLowerCase(),
};

/** @type {Column<Func>} */
export const MODULE_COLUMN = {
  title: "Module",
  style: "module optional",
  show: (func) => func.module.name,
  key: (func) => func.module.name,
};

/**
 * @template Item
 * @param {string} title
 * @param {(item: Item) => bigint} calls
 * @returns {Column<Item>}
 */
export function callsColumn(title, calls) {
  const hint = "Exact; blank where calls were not counted";
  return {
    title,
    hint,
    style: "number count",
    show: (item) => formatCalls(calls(item)),
    key: calls,
  };
}

/**
 * @template Item
 * @param {string} title
 * @param {(item: Item) => number} part
 * @param {() => number} whole
 * @param {{style?: string, color?: (item: Item) => string}} options
 * @returns {Column<Item>}
 */
export function shareColumn(title, part, whole, { style = "", color = () => "" } = {}) {
  return {
    title,
    style: `number share ${style}`,
    show: (item) =>
      element(
        "span",
        "",
        bar(part(item), whole(), color(item)),
        formatPercent(part(item), whole())
      ),
    key: part,
  };
}
