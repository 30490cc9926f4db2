// Making elements. Text only ever becomes a text node.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...(Node | string)} children
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/**
 * Returns a button. Its name is for screen readers, and finds it again after an update.
 * @param {string} label
 * @param {() => void} act
 */
export function button(label, act, name = label) {
  const element = make("button", "", label);
  element.ariaLabel = element.name = name;
  element.addEventListener("click", act);
  return element;
}

/** @param {{label: string, colour: string}[]} entries */
export function colourKey(entries) {
  return make("ul", "key", ...entries.map((e) => make("li", "", make("i", e.colour), e.label)));
}

/**
 * Runs the action that a key names, unless the browser has a use for it.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions
 */
export function onKeys(element, actions) {
  element.tabIndex = 0;
  element.addEventListener("keydown", (event) => {
    if (event.key in actions && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}

/**
 * Resolves a CSS variable, as a class sets it, for a canvas.
 * @param {string} classes
 */
export function paint(classes, variable = "--c") {
  const probe = document.body.appendChild(make("i", classes));
  probe.style.color = `var(${variable})`;
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

/**
 * Undoes pack in pack.go.
 * @param {string} packed
 * @returns {Promise<unknown>}
 */
export function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
