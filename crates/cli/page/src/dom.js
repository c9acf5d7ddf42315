// Finding and making elements. Text only ever goes in as text.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<NoInfer<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * Fills a table with a heading and a cell in each row.
 * @param {HTMLTableElement} table
 * @param {string[][]} rows
 */
export function fillTable(table, rows) {
  table.replaceChildren(...rows.map(([name, value]) => make("tr", {}, make("th", {}, name), make("td", {}, value))));
}

/**
 * A square of colour.
 * @param {string} fill
 * @param {string} edge
 */
export function swatch(fill, edge = fill) {
  const square = make("span", { className: "swatch" });
  square.style.background = fill;
  square.style.borderColor = edge;
  return square;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
