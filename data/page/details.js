// The panel for the chosen function: its numbers, callers, callees and source.
import { callsColumn, functionName } from "./columns.js";
import { byId } from "./dom.js";
import { formatCalls, formatPercent, formatTime, formatTotal } from "./format.js";
import { figureList } from "./overview.js";
import { Costs } from "./profile.js";
import { SourceView } from "./source.js";
import { Table } from "./table.js";

/** @param {Arc} arc */
function arcNote({ caller, callee, tail }) {
  return [caller === callee && "recursive", tail && "tail call"].filter(Boolean).join(", ");
}

/**
 * @param {Func} func
 * @param {Costs} costs
 */
function functionFigures({ id }, { functions, totals, cpu, estimated }) {
  const [self, total, calls] = [functions.ns[id], totals[id], functions.calls.rounded(id)];
  return [
    ["Self", `${formatTime(self)} (${formatPercent(self, cpu)})`],
    ["Total", `${formatTotal(total, estimated)} (${formatPercent(total, cpu)})`],
    ["Calls", formatCalls(functions.calls.exact(id))],
    ["Total/call", calls && total ? formatTotal(total / calls, estimated) : ""],
  ];
}

export class Details {
  /**
   * @param {Profile} profile
   * @param {() => Costs} costs those that the filter leaves
   */
  constructor(profile, costs) {
    this.profile = profile;
    this.costs = costs;
    /** @type {Func | null} */
    this.func = null;
    this.callers = this.arcTable("callers", "Called by", (arc) => arc.caller);
    this.callees = this.arcTable("callees", "Calls to", (arc) => arc.callee);
    this.source = new SourceView(profile);
  }

  /**
   * @param {string} id
   * @param {string} title
   * @param {(arc: Arc) => number} farEnd
   */
  arcTable(id, title, farEnd) {
    /** @param {Arc} arc */
    const funcOf = (arc) => this.profile.functions[farEnd(arc)];
    /** @param {Arc} arc */
    const ns = (arc) => this.costs().arcs.ns[arc.id];
    /** @type {Column<Arc>[]} */
    const columns = [
      {
        title,
        style: "name",
        show: (arc) => functionName(funcOf(arc), arcNote(arc)),
        key: (arc) => funcOf(arc).label.toLowerCase(),
      },
      {
        title: "Time",
        hint: "CPU time under these calls",
        style: "number",
        show: (arc) => formatTotal(ns(arc), this.costs().estimated),
        key: ns,
      },
      callsColumn("Calls", (arc) => this.costs().arcs.calls.exact(arc.id)),
    ];
    return new Table(byId(id), columns, {
      sortBy: "Time",
      onChoose: (arc) => this.show(funcOf(arc)),
    });
  }

  /** @param {Func} func */
  showHeading(func) {
    const file = this.profile.files[func.file];
    const place = [func.module.name, file && `${file.name}:${func.line}`];
    if (!func.selected) place.push("not among the exported functions");
    byId("details-name").textContent = byId("details-name").title = func.name;
    byId("details-place").textContent = place.filter(Boolean).join(" · ");
    const figures = func.selected ? functionFigures(func, this.costs()) : [];
    byId("details-figures").replaceChildren(...figureList(figures));
  }

  /** @param {Func | null} func */
  show(func) {
    this.func = func;
    byId("details").hidden = !func;
    if (!func) return;
    const costs = this.costs();
    const { id } = func;
    const arcs = this.profile.arcs.filter(
      (arc) => (arc.caller === id || arc.callee === id) && costs.arcs.seen[arc.id]
    );
    this.showHeading(func);
    this.callers.show(arcs.filter((arc) => arc.callee === id));
    this.callees.show(arcs.filter((arc) => arc.caller === id));
    this.source.show(func, costs);
  }
}
