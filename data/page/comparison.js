// The page for two profiles: a differential flame graph and a table of changes.
import { assignHues, changeColor, GREY, neutralFrameColor } from "./colors.js";
import { callsColumn, functionName, FUNCTION_COLUMN, MODULE_COLUMN } from "./columns.js";
import { buttonGroup, byId, element, swatch } from "./dom.js";
import { Flame } from "./flame.js";
import { formatCount, formatPercent, formatTime, formatTotal } from "./format.js";
import { figureList, warnings } from "./overview.js";
import { Costs, moduleTimes } from "./profile.js";
import { Shell } from "./shell.js";
import { Table } from "./table.js";

const NOISE_WIDTH = 3; // standard deviations, as in analyzer/diff/diff.c

/** @param {number} change */
function formatTimeChange(change) {
  return (change < 0 ? "−" : change > 0 ? "+" : "") + formatTime(Math.abs(change));
}

/** @param {bigint} change */
function formatCallsChange(change) {
  return change < 0 ? `−${formatCount(-change)}` : change ? `+${formatCount(change)}` : "0";
}

/**
 * @param {number} before
 * @param {number} after
 */
function describeChange(before, after) {
  const sign = after < before ? "−" : "+";
  const relative = sign + formatPercent(Math.abs(after - before), before);
  return `${formatTimeChange(after - before)} (${before ? relative : "new"})`;
}

/**
 * A part of a thread's time is a binomial share of its samples.
 * @param {number} ns
 * @param {Thread} thread
 */
function variance(ns, { cpu, samples }) {
  const sampleNs = samples ? cpu / samples : 0;
  return sampleNs * ns * Math.max(0, 1 - ns / (cpu || 1)) + sampleNs ** 2;
}

/**
 * @param {number} change
 * @param {string} text
 */
function colored(change, text) {
  return element("span", change > 0 ? "slower" : change < 0 ? "faster" : "noise", text);
}

export class Comparison {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.before = new Costs(profile, [profile.threads[0]]);
    this.after = new Costs(profile, [profile.threads[1]]);
    this.widths = "after";
    assignHues(moduleTimes(profile, new Costs(profile, profile.threads)).map((row) => row.module));
    this.flame = new Flame(profile, this.subject(), () => {});
    this.table = new Table(byId("functions"), this.columns(), {
      sortBy: "Change",
      empty: "No function matches",
      onChoose: (func) => this.find(func),
    });
    const setWidths = buttonGroup("widths", (widths) => {
      this.widths = widths;
      this.flame.show(this.subject());
    });
    this.shell = new Shell(profile, this.flame, () => this.listFunctions(), {
      w: () => setWidths(this.widths === "after" ? "before" : "after"),
    });
  }

  start() {
    byId("estimated").hidden = !this.before.estimated && !this.after.estimated;
    this.showTotals();
    this.showLegend();
    this.listFunctions();
    this.shell.setView("flame");
    this.flame.show(this.subject());
  }

  showTotals() {
    const [before, after] = this.profile.threads;
    const figures = figureList([
      ["CPU time before", formatTime(before.cpu)],
      ["CPU time after", formatTime(after.cpu)],
      ["Change", describeChange(before.cpu, after.cpu)],
      ["Calls before", formatCount(before.calls)],
      ["Calls after", formatCount(after.calls)],
      ["Change in calls", formatCallsChange(after.calls - before.calls)],
    ]);
    byId("changes").replaceChildren(...figures);
    for (const side of [before, after]) {
      for (const notice of warnings(this.profile, [side])) {
        notice.prepend(`${side.name}: `);
        byId("comparison").append(notice);
      }
    }
  }

  showLegend() {
    const entries = [
      ["hsl(6 80% 58%)", "slower"],
      ["hsl(212 80% 58%)", "faster"],
      [GREY, "within noise"],
    ];
    const legend = entries.map(([color, text]) => element("span", "", swatch(color), text));
    byId("legend").replaceChildren(...legend);
  }

  /**
   * @param {number} before
   * @param {number} after
   */
  isNoise(before, after) {
    const { threads } = this.profile;
    const deviation = Math.sqrt(variance(before, threads[0]) + variance(after, threads[1]));
    return Math.abs(after - before) <= NOISE_WIDTH * deviation;
  }

  /** @returns {import("./flame.js").Subject} */
  subject() {
    const byAfter = this.widths === "after";
    /** @param {import("./tree.js").Frame} frame */
    const sides = ({ ns, otherNs }) => (byAfter ? [otherNs, ns] : [ns, otherNs]);
    return {
      times: (byAfter ? this.after : this.before).nodes,
      otherTimes: (byAfter ? this.before : this.after).nodes,
      color: (frame) => {
        const [before, after] = sides(frame);
        if (this.isNoise(before, after)) return neutralFrameColor();
        return changeColor((after - before) / Math.max(before, after));
      },
      describe: (frame) => {
        const [before, after] = sides(frame);
        const noise = this.isNoise(before, after) ? " · within noise" : "";
        const times = `${formatTime(before)} → ${formatTime(after)}`;
        return `${times} · ${describeChange(before, after)}${noise}`;
      },
    };
  }

  /** @returns {Column<Func>} */
  selfChangeColumn() {
    /** @param {Func} func */
    const change = ({ id }) => this.after.functions.ns[id] - this.before.functions.ns[id];
    return {
      title: "Change",
      hint: "In self time; in brackets if within sampling noise",
      style: "number wide",
      key: (func) => Math.abs(change(func)),
      show: (func) => {
        const text = formatTimeChange(change(func));
        if (Math.abs(change(func)) > this.profile.changes[func.id].noise)
          return colored(change(func), text);
        return colored(0, change(func) ? `(${text})` : text);
      },
    };
  }

  /** @returns {Column<Func>} */
  callsChangeColumn() {
    const [before, after] = [this.before.functions.calls, this.after.functions.calls];
    /** @param {Func} func */
    const change = ({ id }) => after.exact(id) - before.exact(id);
    return {
      title: "Change in calls",
      style: "number count",
      key: (func) => (change(func) < 0 ? -change(func) : change(func)),
      show: (func) =>
        before.exact(func.id) || after.exact(func.id)
          ? colored(Number(change(func)), formatCallsChange(change(func)))
          : "",
    };
  }

  /** @returns {Column<Func>[]} */
  columns() {
    /** @type {(title: string, times: Float64Array, estimated?: boolean) => Column<Func>} */
    const time = (title, times, estimated = false) => ({
      title,
      style: "number wide optional",
      key: (func) => times[func.id],
      show: (func) => formatTotal(times[func.id], estimated),
    });
    const { before, after } = this;
    const calls = callsColumn("Calls after", (/** @type {Func} */ func) =>
      after.functions.calls.exact(func.id)
    );
    return [
      {
        ...FUNCTION_COLUMN,
        show: (func) => functionName(func, this.profile.changes[func.id].presence),
      },
      MODULE_COLUMN,
      time("Self before", before.functions.ns),
      time("Self after", after.functions.ns),
      this.selfChangeColumn(),
      time("Total before", before.totals, before.estimated),
      time("Total after", after.totals, after.estimated),
      { ...calls, style: `${calls.style} optional` },
      this.callsChangeColumn(),
    ];
  }

  listFunctions() {
    const ran = this.profile.functions.filter(
      ({ id }) => this.before.functions.seen[id] || this.after.functions.seen[id]
    );
    this.table.show(this.shell.matching(ran));
  }

  /** @param {Func} func */
  find(func) {
    this.shell.setView("flame");
    this.shell.search(func.name);
  }
}
