// The first screen: totals, what was lost, and CPU time by rank, process, thread and module.
import { moduleColor } from "./colors.js";
import { FUNCTION_COLUMN, shareColumn } from "./columns.js";
import { byId, element, swatch } from "./dom.js";
import { FACETS, membersOf } from "./filter.js";
import { formatAmount, formatCount, formatPercent, formatTime } from "./format.js";
import { Costs, moduleTimes } from "./profile.js";
import { Table } from "./table.js";

const TRUSTED_SAMPLES = 100;
const HOTTEST_FUNCTIONS = 100;

/**
 * From the first thread's start to the last one's end, summed over runs.
 * @param {Thread[]} threads
 */
function wallTime(threads) {
  /** @type {Map<number, number[]>} */
  const spans = new Map();
  for (const { process, started, wall } of threads.filter((thread) => thread.wall)) {
    const [start, end] = spans.get(process.run) || [Infinity, 0];
    spans.set(process.run, [Math.min(start, started), Math.max(end, started + wall)]);
  }
  return Array.from(spans.values()).reduce((sum, [start, end]) => sum + end - start, 0);
}

/** @param {string[][]} figures each a caption and a value; those without a value are left out */
export function figureList(figures) {
  return figures
    .filter(([, value]) => value)
    .map(([caption, value]) =>
      element("div", "", element("dt", "", caption), element("dd", "", value))
    );
}

/** @param {Thread[]} threads */
function countSamples(threads) {
  return threads.reduce((sum, thread) => sum + thread.samples, 0);
}

/**
 * @param {Profile} profile
 * @param {Costs} costs
 */
function totalFigures(profile, { threads, cpu, functions }) {
  const wall = wallTime(threads);
  const calls = threads.reduce((sum, thread) => sum + thread.calls, 0n);
  const own = profile.functions
    .filter((func) => func.name === "[profiler]")
    .reduce((sum, func) => sum + functions.ns[func.id], 0);
  return figureList([
    ["CPU time", formatTime(cpu)],
    ["Wall time", wall ? formatTime(wall) : ""],
    ["Calls", formatCount(calls)],
    ["Processes", formatCount(new Set(threads.map((thread) => thread.process)).size)],
    ["Threads", formatCount(threads.length)],
    ["Samples", formatCount(countSamples(threads))],
    ["Profiler's share", own ? formatPercent(own, cpu) : ""],
  ]);
}

/**
 * @param {Profile} profile
 * @param {Thread[]} threads
 */
function describeLosses({ losses }, threads) {
  const threadIds = new Set(threads.map((thread) => thread.id));
  const processIds = new Set(threads.map((thread) => thread.process.id));
  /** @type {Map<string, bigint>} */
  const counts = new Map();
  for (const { process, thread, kind, count } of losses) {
    if (thread < 0 ? processIds.has(process) : threadIds.has(thread)) {
      counts.set(kind, (counts.get(kind) || 0n) + count);
    }
  }
  return Array.from(counts, ([kind, count]) => `${formatCount(count)} ${kind}`).join("; ");
}

/**
 * @param {Profile} profile
 * @param {Thread[]} threads
 */
export function warnings(profile, threads) {
  const lost = describeLosses(profile, threads);
  const samples = countSamples(threads);
  const few = `Only ${formatAmount(samples, "sample")}: times are rough, but calls are exact.`;
  return [lost && `Losses: ${lost}.`, samples < TRUSTED_SAMPLES ? few : ""]
    .filter(Boolean)
    .map((text) => element("p", "notice", text));
}

/**
 * @typedef {import("./filter.js").Facet} Facet
 * @typedef {import("./filter.js").Group} Group
 * @typedef {object} Actions
 * @property {(facet: Facet, group: Group) => void} group
 * @property {(module: Module) => void} module
 * @property {(func: Func) => void} func
 */

export class Overview {
  /**
   * @param {Profile} profile
   * @param {() => Costs} costs those that the filter leaves
   * @param {Actions} actions what choosing a row does
   */
  constructor(profile, costs, actions) {
    this.profile = profile;
    this.costs = costs;
    this.groupTables = FACETS.map((facet) => this.groupTable(facet, actions));
    this.moduleTable = this.makeModuleTable(actions);
    this.functionTable = this.makeFunctionTable(actions);
  }

  /**
   * @template Item
   * @param {string} title
   * @param {(item: Item) => number} ns
   * @param {(item: Item) => string} [color]
   * @returns {Column<Item>[]}
   */
  timeColumns(title, ns, color) {
    return [
      { title, style: "number", show: (item) => formatTime(ns(item)), key: ns },
      shareColumn("Share", ns, () => this.costs().cpu, { style: "long", color }),
    ];
  }

  /**
   * @param {Facet} facet
   * @param {Actions} actions
   */
  groupTable(facet, actions) {
    /** @type {Column<Group>[]} */
    const columns = [
      {
        title: facet.noun,
        style: "name",
        show: ({ name, detail }) =>
          element("span", "named", element("span", "", name), element("small", "", detail)),
        key: (group) => group.name,
      },
    ];
    columns.push(...this.timeColumns("CPU", (/** @type {{cpu: number}} */ group) => group.cpu));
    const box = byId(`by-${facet.noun}`);
    return new Table(box, columns, { sortBy: "CPU", onChoose: (row) => actions.group(facet, row) });
  }

  /** @param {Actions} actions */
  makeModuleTable(actions) {
    /** @typedef {{module: Module, ns: number}} Row */
    /** @param {Row} row */
    const color = (row) => moduleColor(row.module);
    /** @type {Column<Row>[]} */
    const columns = [
      {
        title: "Module",
        style: "name",
        show: (row) =>
          element("span", "named", swatch(color(row)), element("span", "", row.module.name)),
        key: (row) => row.module.name,
      },
      ...this.timeColumns("CPU", (/** @type {Row} */ row) => row.ns, color),
    ];
    const onChoose = (/** @type {Row} */ row) => actions.module(row.module);
    return new Table(byId("by-module"), columns, { sortBy: "CPU", onChoose });
  }

  /** @param {Actions} actions */
  makeFunctionTable(actions) {
    const times = this.timeColumns(
      "Self",
      (/** @type {Func} */ func) => this.costs().functions.ns[func.id],
      (func) => moduleColor(func.module)
    );
    const options = { sortBy: "Self", empty: "No time was sampled", onChoose: actions.func };
    return new Table(byId("by-function"), [FUNCTION_COLUMN, ...times], options);
  }

  update() {
    const { profile } = this;
    const costs = this.costs();
    byId("figures").replaceChildren(...totalFigures(profile, costs));
    byId("warnings").replaceChildren(...warnings(profile, costs.threads));
    this.groupTables.forEach((table, index) => {
      table.show(membersOf(FACETS[index], costs.threads));
      table.box.hidden = !table.items.length;
    });
    this.moduleTable.show(moduleTimes(profile, costs));
    const { ns } = costs.functions;
    const timed = profile.functions.filter((func) => ns[func.id]);
    this.functionTable.show(timed.sort((a, b) => ns[b.id] - ns[a.id]).slice(0, HOTTEST_FUNCTIONS));
  }
}
