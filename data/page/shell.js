// What surrounds the views: title, tabs, search, theme, help and the keys that work everywhere.
import { isDark, setDark } from "./colors.js";
import { buttonGroup, byId, handleKey } from "./dom.js";
import { Flame } from "./flame.js";

const MODULE_PREFIX = "module:";

/**
 * By function, whether it matches; null for an empty query.
 * @param {Profile} profile
 * @param {string} query
 */
function findMatches({ functions }, query) {
  if (!query.trim()) return null;
  const matches = new Uint8Array(functions.length);
  const byModule = query.startsWith(MODULE_PREFIX);
  const wanted = query
    .slice(byModule ? MODULE_PREFIX.length : 0)
    .trim()
    .toLowerCase();
  functions.forEach(({ id, name, module }) => {
    matches[id] = Number((byModule ? module.name : name).toLowerCase().includes(wanted));
  });
  return matches;
}

/** @param {Profile} profile */
function showTitle({ title, selectors, runDates }) {
  const dates = runDates.filter((date) => date.getTime());
  const when = dates.length === 1 ? dates[0].toLocaleString() : "";
  const facts = [when, selectors && `only ${selectors}`];
  document.title = `${title} · mtgprof`;
  byId("title").textContent = byId("title").title = title;
  byId("subtitle").textContent = facts.filter(Boolean).join(" · ");
}

export class Shell {
  /**
   * @param {Profile} profile
   * @param {Flame} flame
   * @param {() => void} onSearch
   * @param {Record<string, () => unknown>} moreKeys
   */
  constructor(profile, flame, onSearch, moreKeys) {
    this.profile = profile;
    this.flame = flame;
    this.onSearch = onSearch;
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.view = "";
    this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
    this.setView = buttonGroup("tabs", (view) => this.showView(view));
    showTitle(profile);
    this.listen(moreKeys);
  }

  /** @param {Record<string, () => unknown>} moreKeys */
  listen(moreKeys) {
    const systemDark = matchMedia("(prefers-color-scheme: dark)");
    systemDark.addEventListener("change", () => this.setTheme(systemDark.matches));
    this.setTheme(systemDark.matches);
    byId("theme").addEventListener("click", () => this.setTheme(!isDark()));
    byId("help-open").addEventListener("click", () => this.showHelp());
    this.searchBox.addEventListener("input", () => this.search(this.searchBox.value));
    this.searchBox.addEventListener("keydown", (event) => {
      handleKey(event, { Enter: () => this.focusView(), Escape: () => this.endSearch() });
    });
    const keys = { ...this.keys(), ...moreKeys };
    document.addEventListener("keydown", (event) => {
      const target = /** @type {Element} */ (event.target);
      if (target.closest("select")) handleKey(event, { Escape: () => this.focusView() });
      else if (!target.closest("input, dialog")) handleKey(event, keys);
    });
  }

  keys() {
    /** @type {Record<string, () => unknown>} */
    const keys = {
      "/": () => this.searchBox.select(),
      "?": () => this.showHelp(),
      b: () => this.view === "flame" && this.flame.turn(),
      t: () => this.setTheme(!isDark()),
    };
    byId("tabs")
      .querySelectorAll("button")
      .forEach((tab, index) => (keys[index + 1] = () => this.setView(tab.value)));
    return keys;
  }

  /** @param {string} view */
  showView(view) {
    this.view = view;
    for (const each of document.querySelectorAll("section.view")) {
      each.toggleAttribute("hidden", each.id !== `${view}-view`);
    }
    // The next key may come before the observer has seen the view's width.
    if (view === "flame") this.flame.arrange();
    this.focusView();
  }

  focusView() {
    byId(this.view).focus({ preventScroll: true });
  }

  /** @param {boolean} dark */
  setTheme(dark) {
    setDark(dark);
    this.flame.draw();
  }

  showHelp() {
    /** @type {HTMLDialogElement} */ (byId("help")).showModal();
  }

  /** @param {string} query */
  search(query) {
    this.searchBox.value = query;
    this.matches = findMatches(this.profile, query);
    if (this.matches && this.view === "overview") {
      this.setView("functions");
      this.searchBox.focus();
    }
    this.flame.search(this.matches);
    this.onSearch();
  }

  /** @param {Module} module */
  searchModule(module) {
    this.search(MODULE_PREFIX + module.name);
    this.focusView();
  }

  endSearch() {
    this.search("");
    this.focusView();
  }

  /** @param {Func[]} functions */
  matching(functions) {
    const { matches } = this;
    return matches ? functions.filter((func) => matches[func.id]) : functions;
  }
}
