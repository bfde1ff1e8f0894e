// The page for one profile: joins the filter to the views.
import { assignHues, frameColor, moduleColor } from "./colors.js";
import { Details } from "./details.js";
import { byId, element, swatch } from "./dom.js";
import { Filter } from "./filter.js";
import { Flame } from "./flame.js";
import { formatPercent, formatTime } from "./format.js";
import { functionColumns } from "./functions.js";
import { Overview } from "./overview.js";
import { Costs, moduleTimes } from "./profile.js";
import { Shell } from "./shell.js";
import { Table } from "./table.js";

const LEGEND_MODULES = 6;

/**
 * @param {Profile} profile
 * @param {Costs} costs
 * @returns {import("./flame.js").Subject}
 */
function flameSubject(profile, { nodes, cpu }) {
  return {
    times: nodes,
    otherTimes: new Float64Array(nodes.length),
    color: (frame) => frameColor(profile.functions[frame.func]),
    describe: (frame) => `${formatTime(frame.ns)} · ${formatPercent(frame.ns, cpu)}`,
  };
}

export class Explorer {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.costs = this.allCosts = new Costs(profile, profile.threads);
    assignHues(moduleTimes(profile, this.costs).map(({ module }) => module));
    const costs = () => this.costs;
    const choose = (/** @type {Func} */ func) => this.details.show(func);
    this.details = new Details(profile, costs);
    this.flame = new Flame(profile, flameSubject(profile, this.costs), choose);
    this.table = new Table(byId("functions"), functionColumns(costs), {
      sortBy: "Self",
      empty: "No function matches",
      onChoose: choose,
    });
    this.filter = new Filter(profile.threads, (threads) => this.select(threads));
    this.shell = new Shell(profile, this.flame, () => this.listFunctions(), {
      a: () => this.filter.clear(),
      f: () => byId("filter-thread").focus(),
      Escape: () => this.closeDetails(),
    });
    this.overview = new Overview(profile, costs, {
      group: (facet, group) => this.filter.toggle(facet, group),
      module: (module) => this.shell.searchModule(module),
      func: choose,
    });
    byId("details-close").addEventListener("click", () => this.closeDetails());
  }

  start() {
    this.filter.update();
    this.shell.setView("overview");
  }

  /** @param {Thread[]} threads */
  select(threads) {
    const { profile } = this;
    const all = threads.length === profile.threads.length;
    this.costs = all ? this.allCosts : new Costs(profile, threads);
    byId("estimated").hidden = !this.costs.estimated;
    this.overview.update();
    this.flame.show(flameSubject(profile, this.costs));
    this.showLegend();
    this.listFunctions();
    this.details.show(this.details.func);
  }

  showLegend() {
    const entries = moduleTimes(this.profile, this.costs)
      .filter(({ module }) => module.hue >= 0)
      .slice(0, LEGEND_MODULES)
      .map(({ module }) => element("span", "", swatch(moduleColor(module)), module.name));
    byId("legend").replaceChildren(...entries);
  }

  listFunctions() {
    const { seen } = this.costs.functions;
    this.table.show(this.shell.matching(this.profile.functions.filter((func) => seen[func.id])));
  }

  closeDetails() {
    this.details.show(null);
    this.shell.focusView();
  }
}
