// The theme, and the colours that both the canvas and the tables use.

// Hues of OKLCH, in which colours of one lightness look equally light.
// The costliest module takes the first; neighbours in this list are far apart.
const HUES = [60, 245, 150, 305, 100, 10, 195, 275, 125, 340];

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
  return module.hue < 0 ? GREY : `oklch(71% 0.14 ${module.hue})`;
}

export function neutralFrameColor() {
  return isDark() ? "hsl(220 9% 30%)" : "hsl(220 14% 87%)";
}

/**
 * Shades differ a little, so that neighbours in one module stay apart.
 * @param {Func} func
 */
export function frameColor(func) {
  const shade = ((func.id * 7) % 5) * 1.5;
  const { hue } = func.module;
  if (hue < 0) return neutralFrameColor();
  return isDark() ? `oklch(${44 + shade}% 0.09 ${hue})` : `oklch(${79 + shade}% 0.1 ${hue})`;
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
