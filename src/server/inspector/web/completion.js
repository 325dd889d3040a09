// What can be typed next: a key, a key's value, or a name from the plan.

const FUNCTIONS = ["min(", "max(", "abs(", "if(", "since(", "held(", "doing('"];
const WORDS = ["and", "or", "not", "true", "false", "done", "random"];
const TABLES = {
  drive: "drive",
  competence: "competence",
  pattern: "pattern",
  rule: "rule",
  slot: "slot",
  ramp: "ramp",
};

export class Completion {
  constructor(schema, outlineNow) {
    Object.assign(this, { schema, outlineNow });
  }

  // By key, for a kind of table as the schema names it.
  keysOf(kind) {
    return (this.schema.definitions[kind] ?? this.schema).properties;
  }

  #behaviours() {
    const { drives, definitions } = this.outlineNow();
    const steps = definitions.flatMap((it) => it.steps.map(({ title }) => title));
    const named = definitions.filter(({ is_inline }) => !is_inline).map(({ title }) => title);
    return [...named, ...steps, ...drives.map(({ title }) => title)];
  }

  // `before` is what has been typed of the value, up to the word.
  #valuesOf(key, before) {
    const outline = this.outlineNow();
    const choices = Object.values({ plan: this.schema, ...this.schema.definitions }).flatMap(
      (it) => it.properties?.[key]?.enum ?? [],
    );
    if (choices.length > 0 || !outline) return choices;
    if (["do", "steps", "instant"].includes(key) || /doing\(\s*['"]$/.test(before)) return this.#behaviours();
    if (/=\s*'$/.test(before)) return outline.senses.flatMap((sense) => sense.choices);
    return [...outline.senses.map(({ name }) => name), ...outline.defines, ...FUNCTIONS, ...WORDS];
  }

  #wordsInText(editor, line, before) {
    const key = [...before.replace(/"[^"]*"?/g, "").matchAll(/([\w.]+)\s*=/g)].at(-1)?.[1] ?? "steps";
    if (before.split('"').length % 2 === 0)
      return this.#valuesOf(/[,[]\s*"$|^\s*"$/.test(before) ? "steps" : key, before);
    if (/=\s*$/.test(before)) return ["true", "false"];
    let heading;
    for (let above = line; above >= 0 && !heading; above--) heading = editor.getLine(above).match(/^\s*\[+(\w+)/)?.[1];
    const isInStep = before.lastIndexOf("{") > before.lastIndexOf("}");
    const kind = isInStep ? `${heading === "competence" ? heading : "pattern"}_step` : heading && TABLES[heading];
    return heading && !kind ? [] : Object.keys(this.keysOf(kind)).map((it) => `${it} = `);
  }

  // With a key, the editor holds just that key's value.
  attach(editor, key) {
    const hint = () => {
      const { line, ch } = editor.getCursor();
      const typed = editor.getLine(line).slice(0, ch);
      const word = typed.match(/[\p{L}\w.-]*$/u)[0].replace(/^.*[\d\s]-|^-/, "");
      const before = typed.slice(0, typed.length - word.length);
      const words = before.includes("#")
        ? []
        : key
          ? this.#valuesOf(key, before)
          : this.#wordsInText(editor, line, before);
      const list = [...new Set(words)].filter((it) => it.startsWith(word));
      return { list: list.includes(word) ? [] : list, from: { line, ch: ch - word.length }, to: { line, ch } };
    };
    const show = () => editor.showHint({ hint, completeSingle: false });
    editor.addKeyMap({ "Ctrl-Space": show });
    editor.on("inputRead", (_, { text, origin }) => origin === "+input" && /^[\p{L}_']$/u.test(text[0]) && show());
  }
}
