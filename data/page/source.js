// The chosen function's source lines, with their time and the calls made from them.
import { bar, byId, element, withAttributes } from "./dom.js";
import { formatCalls, formatTime } from "./format.js";
import { Costs } from "./profile.js";
import { Table } from "./table.js";

const CONTEXT_LINES = 3; // as in analyzer/export/excerpts.c

/** @typedef {{ns: number, calls: bigint, inlined: Set<string>}} LineCost */
/** @typedef {{file: SourceFile, line: number, cost?: LineCost, afterGap?: boolean}} SourceRow */

/**
 * By file, the function's own first, and then by line.
 * @param {Profile} profile
 * @param {Costs} costs
 * @param {Func} func
 */
function lineCosts(profile, { sites }, func) {
  /** @type {Map<number, Map<number, LineCost>>} */
  const files = new Map();
  /** @type {(file: number, line: number) => LineCost} */
  const costAt = (file, line) => {
    const lines = files.get(file) || new Map();
    if (!lines.has(line)) lines.set(line, { ns: 0, calls: 0n, inlined: new Set() });
    files.set(file, lines);
    return lines.get(line);
  };
  if (func.file >= 0 && func.line) costAt(func.file, func.line);
  profile.sites.forEach((site) => {
    if (site.func !== func.id || !sites.seen[site.id] || site.file < 0 || !site.line) return;
    const cost = costAt(site.file, site.line);
    cost.ns += sites.ns[site.id];
    cost.calls += sites.calls.exact(site.id);
    if (site.inlined) cost.inlined.add(site.inlined);
  });
  return files;
}

/**
 * A heading, whose line is 0, and then the lines with their surroundings.
 * @param {SourceFile} file
 * @param {Map<number, LineCost>} costs
 * @returns {SourceRow[]}
 */
function fileRows(file, costs) {
  const shown = new Set(costs.keys());
  for (const line of costs.keys()) {
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (file.lines.has(near)) shown.add(near);
    }
  }
  return [0, ...Array.from(shown).sort((a, b) => a - b)].map((line, index) => ({
    file,
    line,
    cost: costs.get(line),
    afterGap: index > 1 && !shown.has(line - 1),
  }));
}

/** @param {SourceFile} file */
function fileHeading({ name, stale, lines }) {
  const note = !lines.size ? "source not included" : stale && "changed since the build";
  return element(
    "span",
    "named",
    element("strong", "", name),
    note ? element("span", "tag", note) : ""
  );
}

/** @param {SourceRow} row */
function lineText({ file, line, cost }) {
  const inlined = cost ? Array.from(cost.inlined).join(", ") : "";
  const note = inlined && withAttributes(element("small", "", inlined), { title: "Inlined from" });
  const text = file.lines.get(line) || "";
  return element("span", "named", withAttributes(element("code", "", text), { title: text }), note);
}

/** @param {SourceRow} row */
function timeOf({ cost }) {
  return cost ? cost.ns : 0;
}

export class SourceView {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.selfNs = 0;
    /** @type {Column<SourceRow>[]} */
    const columns = [
      { title: "Line", style: "number line", show: ({ line }) => (line ? String(line) : "") },
      {
        title: "Source",
        style: "name code",
        show: (row) => (row.line ? lineText(row) : fileHeading(row.file)),
      },
      { title: "Self", style: "number share heat", show: (row) => this.heat(timeOf(row)) },
      {
        title: "Calls made",
        style: "number count",
        show: ({ cost }) => (cost ? formatCalls(cost.calls) : ""),
      },
    ];
    this.table = new Table(byId("source"), columns, {
      empty: "No source lines are known for this function",
      rowStyle: (row) => (!row.line ? "file" : row.afterGap ? "gap" : ""),
    });
  }

  /** @param {number} ns */
  heat(ns) {
    return ns ? element("span", "", bar(ns, this.selfNs), formatTime(ns)) : "";
  }

  /**
   * @param {Func} func
   * @param {Costs} costs
   */
  show(func, costs) {
    this.selfNs = costs.functions.ns[func.id];
    const files = Array.from(lineCosts(this.profile, costs, func));
    const rows = files.flatMap(([file, lines]) => fileRows(this.profile.files[file], lines));
    this.table.show(rows);
    const hottest = rows.reduce((a, b) => (timeOf(b) > timeOf(a) ? b : a), rows[0]);
    if (hottest && timeOf(hottest)) this.table.moveTo(rows.indexOf(hottest), CONTEXT_LINES);
  }
}
