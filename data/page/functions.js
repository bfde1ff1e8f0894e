// The table of functions.
import { callsColumn, FUNCTION_COLUMN, MODULE_COLUMN, shareColumn } from "./columns.js";
import { formatTime, formatTotal } from "./format.js";
import { Costs } from "./profile.js";

/**
 * @param {() => Costs} costs those that the filter leaves
 * @returns {Column<Func>[]}
 */
export function functionColumns(costs) {
  /** @typedef {(func: Func) => number} Measure */
  /** @type {Measure} */
  const self = (func) => costs().functions.ns[func.id];
  /** @type {Measure} */
  const total = (func) => costs().totals[func.id];
  /** @param {number} ns */
  const showTotal = (ns) => formatTotal(ns, costs().estimated);

  /** @type {(title: string, ns: Measure, show: (ns: number) => string) => Column<Func>} */
  const perCall = (title, ns, show) => {
    /** @type {Measure} */
    const key = (func) => {
      const calls = costs().functions.calls.rounded(func.id);
      return calls ? ns(func) / calls : 0;
    };
    const style = `number ${ns === self ? "" : "optional"}`;
    return { title, style, key, show: (func) => (key(func) ? show(key(func)) : "") };
  };

  return [
    FUNCTION_COLUMN,
    MODULE_COLUMN,
    {
      title: "Self",
      hint: "CPU time in the function itself",
      style: "number",
      show: (func) => formatTime(self(func)),
      key: self,
    },
    shareColumn("Self %", self, () => costs().cpu, { style: "optional" }),
    {
      title: "Total",
      hint: "CPU time in the function and all that it called",
      style: "number",
      show: (func) => showTotal(total(func)),
      key: total,
    },
    shareColumn("Total %", total, () => costs().cpu, { style: "optional" }),
    callsColumn("Calls", (func) => costs().functions.calls.exact(func.id)),
    perCall("Self/call", self, formatTime),
    perCall("Total/call", total, showTotal),
  ];
}
