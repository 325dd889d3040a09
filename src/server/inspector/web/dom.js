// Builds elements. Text only ever becomes text nodes, so no name can be read as markup.

// h("td.number", "text", child), with an optional object of properties after the tag.
export function h(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat(2).filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

// Changes only what differs, so that a link is not replaced under a click, and a selection stays.
export function update(parent, ...wanted) {
  const children = [...h("div", ...wanted).childNodes];
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else if (!old.isEqualNode(child)) update(old, ...child.childNodes);
  });
}

export function address(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined && value !== null))}`;
}

export function link(text, place) {
  return h("a", { href: address(place) }, text);
}

export function card(title, ...children) {
  return h("section.card", h("h2", title), ...children);
}

// A heading that begins with "#" is for a column of numbers.
export function table(headings, rows, whenEmpty) {
  if (rows.length === 0) return h("p.empty", whenEmpty);
  const cell = (tag, content, column) => h(headings[column].startsWith("#") ? `${tag}.number` : tag, content);
  const head = h(
    "tr",
    headings.map((heading, column) => cell("th", heading.replace("#", ""), column)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      row.map((content, column) => cell("td", content, column)),
    ),
  );
  return h("table", h("thead", head), h("tbody", body));
}

export function swatch(colour) {
  const element = h("span.swatch");
  element.style.background = colour;
  return element;
}

// Keeps the choice, if it is still among the options. Each is a value and its text.
export function offer(select, options, chosen = select.value) {
  if (JSON.stringify([...select.options].map(({ value, text }) => [value, text])) !== JSON.stringify(options))
    select.replaceChildren(...options.map(([value, text]) => h("option", { value }, text)));
  select.value = options.some(([value]) => value === chosen) ? chosen : (options[0]?.[0] ?? "");
}

// The server's sentences have code in backticks.
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? h("code", part) : part));
}

export function report(message) {
  document.getElementById("trouble").textContent = message ?? "";
}
