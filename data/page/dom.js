// Builds elements. Strings only ever become text nodes, so no name can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} style CSS classes
 * @param {(Node | string)[]} children
 */
export function element(tag, style = "", ...children) {
  const made = document.createElement(tag);
  if (style) made.className = style;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Target
 * @param {Target} target
 * @param {Record<string, string | number | boolean>} attributes
 */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {string} color
 */
export function bar(part, whole, color = "") {
  const fill = element("span", "fill");
  fill.style.width = `${whole ? Math.min(100, (100 * part) / whole) : 0}%`;
  fill.style.background = color;
  return element("span", "bar", fill);
}

/** @param {string} color */
export function swatch(color) {
  const made = element("span", "swatch");
  made.style.background = color;
  return made;
}

/**
 * Makes the buttons inside an element act as one switch.
 * @param {string} id
 * @param {(value: string) => void} onChange
 * @returns {(value: string) => void} sets the switch
 */
export function buttonGroup(id, onChange) {
  const buttons = Array.from(byId(id).querySelectorAll("button"));
  /** @param {string} value */
  const set = (value) => {
    for (const button of buttons)
      withAttributes(button, { "aria-pressed": button.value === value });
    onChange(value);
  };
  for (const button of buttons) button.addEventListener("click", () => set(button.value));
  return set;
}

/**
 * Runs the action for a key that is pressed without Ctrl, Alt or Meta.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => unknown>} actions an action returns false to pass the key on
 */
export function handleKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.altKey || event.metaKey || action() === false) return;
  event.preventDefault();
  event.stopPropagation();
}
