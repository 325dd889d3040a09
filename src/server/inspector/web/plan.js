// A plan's text: edit it, see its mistakes at their lines, and apply it as a new version.

import { get, post } from "./api.js";
import { card, h, update } from "./dom.js";
import { tree } from "./tree.js";

// Text that has not been applied, by plan, so that a look at another page loses none of it.
const drafts = new Map();

addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});

function goTo(text, { line, column }) {
  const before = text.value.split("\n").slice(0, line - 1);
  const offset = before.reduce((sum, earlier) => sum + earlier.length + 1, column - 1);
  text.focus({ preventScroll: true });
  text.setSelectionRange(offset, offset);
  text.parentNode.firstChild.children[line - 1]?.scrollIntoView({ block: "center" });
}

export async function showPlan(page, name, signal) {
  const plan = await get("plan", { name }, signal);
  // A text area has no other kind of line end.
  let applied = plan.source.replaceAll("\r\n", "\n");
  const text = h("textarea", { value: drafts.get(name) ?? applied, spellcheck: false, ariaLabel: "The plan's text" });
  const [gutter, mistakes, outline] = [h("div.gutter"), h("div", { id: "mistakes" }), h("div")];
  const [version, outcome] = [h("span.tag", `version ${plan.version}`), h("span", { id: "outcome", role: "status" })];
  const apply = h("button.main", { id: "apply", disabled: true }, "Apply as a new version");
  const used = Object.entries(plan.files).map(([path, source]) => card(`Uses ${path}`, h("pre", source)));
  page.append(
    h("div.bar", h("h1", name), version, h("span.grow"), outcome, apply),
    h(
      "div.wide-left",
      h("div.stack", card("Text", h("div.editor", gutter, text)), used),
      h("div.stack", card("Mistakes", mistakes), card("Outline", outline)),
    ),
  );
  const edit = () => ({ ...plan, outline: undefined, source: text.value });
  const isOwn = ({ file }) => file === plan.file_name;

  function numberLines(diagnostics) {
    const count = text.value.split("\n").length;
    const number = (_, index) => {
      const here = diagnostics.filter(({ line }) => line === index + 1);
      const className = here.some(({ severity }) => severity === "error") ? "error" : (here[0]?.severity ?? "");
      return h("div", { className, title: here.map(({ message }) => message).join("\n") }, `${index + 1}`);
    };
    update(gutter, Array.from({ length: count }, number));
    text.rows = count + 1;
  }

  async function check() {
    const checked = edit();
    const found = await post("check", checked, signal);
    if (checked.source !== text.value) return;
    numberLines(found.diagnostics.filter(isOwn));
    const listed = found.diagnostics.map((it) =>
      isOwn(it)
        ? h(`button.mistake.${it.severity}`, { onclick: () => goTo(text, it) }, `Line ${it.line}: ${it.message}`)
        : h(`div.mistake.${it.severity}`, `${it.file}, line ${it.line}: ${it.message}`),
    );
    mistakes.replaceChildren(...(listed.length > 0 ? listed : [h("p.faint", "None.")]));
    if (found.outline) update(outline, tree(found.outline));
    apply.disabled = !found.outline || text.value === applied;
  }

  const fail = (error) => update(outcome, h("span.error", error.message));
  let timer;
  text.oninput = () => {
    if (text.value === applied) drafts.delete(name);
    else drafts.set(name, text.value);
    apply.disabled = true;
    update(outcome);
    numberLines([]);
    clearTimeout(timer);
    timer = setTimeout(() => check().catch(fail), 200);
  };
  apply.onclick = () => {
    const sent = edit();
    post("plan", sent).then((put) => {
      Object.assign(plan, put);
      applied = sent.source;
      if (text.value === applied) drafts.delete(name);
      apply.disabled = true;
      update(version, `${put.name === name ? "" : `${put.name}, `}version ${put.version}`);
      update(outcome, `Applied. Games that follow ${put.name} move to version ${put.version} now.`);
    }, fail);
  };
  update(outline, tree(plan.outline));
  numberLines([]);
  await check();
}
