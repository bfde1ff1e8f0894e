// The theme, and the colours that both the canvas and the tables use.

// The costliest module takes the first; neighbours in this list are far apart.
const HUES = [28, 208, 150, 275, 52, 345, 182, 95, 238, 8];

export const GREY = "hsl(220 9% 60%)";

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/** @param {boolean} dark */
export function setDark(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

/** @param {string} name a custom property of page.css */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * Those in brackets hold no code of the program, and stay grey.
 * @param {Module[]} modules the costliest first
 */
export function assignHues(modules) {
  modules
    .filter((module) => !module.name.startsWith("["))
    .forEach((module, place) => (module.hue = HUES[place % HUES.length]));
}

/** @param {Module} module */
export function moduleColor(module) {
  return module.hue < 0 ? GREY : `hsl(${module.hue} 68% 56%)`;
}

export function neutralFrameColor() {
  return isDark() ? "hsl(220 9% 30%)" : "hsl(220 14% 87%)";
}

/**
 * Shades differ a little, so that neighbours in one module stay apart.
 * @param {Func} func
 */
export function frameColor(func) {
  const shade = ((func.id * 7) % 5) * 2;
  const { hue } = func.module;
  if (hue < 0) return neutralFrameColor();
  return isDark() ? `hsl(${hue} 50% ${29 + shade}%)` : `hsl(${hue} 80% ${71 + shade}%)`;
}

/**
 * Red for slower and blue for faster.
 * @param {number} change from -1 to 1
 */
export function changeColor(change) {
  const hue = change > 0 ? 6 : 212;
  const strength = Math.sqrt(Math.abs(change));
  return isDark()
    ? `hsl(${hue} ${30 + 40 * strength}% ${30 + 14 * strength}%)`
    : `hsl(${hue} 88% ${89 - 24 * strength}%)`;
}
