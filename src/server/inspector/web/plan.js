// A plan as a graph and as text, each following the other. An edit is tried on the past, and then applied or saved.

import { get } from "./api.js";
import { Completion } from "./completion.js";
import { card, h, link, prose, update } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { Foresight } from "./foresight.js";
import { adder, driveCalled, Form } from "./form.js";
import { Graph, keyOf } from "./graph.js";
import { sentence } from "./words.js";

// In milliseconds.
const TYPING_PAUSE = 200;

function difference([name, changes]) {
  const kinds = { "+": "added", "-": "removed", "@": "faint" };
  const lines = changes
    .trimEnd()
    .split("\n")
    .map((line) => h(`div.${kinds[line[0]] ?? "same"}`, line));
  return [h("h3", name), h("pre.difference", lines)];
}

class PlanPage {
  #version = h("span.tag");
  #outcome = h("span", { id: "outcome", role: "status" });
  #notice = h("p.notice", { hidden: true });
  #sharers = h("p.notice", { id: "sharers", hidden: true });
  #mistakes = h("div", { id: "mistakes" });
  #difference = h("div", { id: "difference" });
  #undo = h("button", { id: "undo", onclick: () => this.editor.undo() }, "Undo");
  #redo = h("button", { id: "redo", onclick: () => this.editor.redo() }, "Redo");
  #apply = h(
    "button",
    { id: "apply", title: "Store it as a new version, and leave any file alone", onclick: () => this.#applyDraft() },
    "Apply",
  );
  #save = h("button.main", { id: "save", onclick: () => this.#saveDraft() });
  #isBusy = false;

  async open(page, place, signal) {
    const [draft, schema] = await Promise.all([
      Draft.open(place.plan, signal, () => this.#draw()),
      get("schema", {}, signal),
    ]);
    const completion = new Completion(schema, () => draft.outline);
    this.draft = draft;
    this.graph = new Graph(({ node }) => {
      this.editor.goTo(...node.place);
      this.#drawGraph();
    }, signal);
    this.editor = new Editor(draft, {
      onType: (texts) => this.#onType(texts),
      onMove: (file, line) => this.#onMove(file, line),
    });
    this.form = new Form({
      graph: this.graph,
      draft,
      completion,
      change: (changes, pick) => this.#change(changes, pick),
    });
    this.foresight = new Foresight(draft, place, signal);
    completion.attach(this.editor.view);
    this.#mistakes.onclick = ({ target }) => {
      const mistake = draft.checked?.diagnostics[target.closest("button")?.value];
      if (mistake) this.editor.goTo(mistake.file, mistake.line, mistake.column);
    };
    this.#save.hidden = !draft.on_disk;
    this.#apply.classList.toggle("main", !draft.on_disk);

    const { world, agent, hold, tick } = place;
    const addDrive = adder("drive", "Add a drive", (name) =>
      this.#change(() => [{ add_drive: { name } }], driveCalled(name)),
    );
    page.append(
      h(
        "div.bar.toolbar",
        h("h1", draft.name),
        this.#version,
        agent && link(`Back to agent ${agent}`, { world, agent, hold, tick }),
        h("span.grow"),
        this.#undo,
        this.#redo,
        this.#apply,
        this.#save,
        this.#outcome,
      ),
      this.#notice,
      h(
        "div.wide-left.editing",
        card("Graph", this.graph.element, h("div.bar.adders", addDrive)),
        h("div.stack", card("Keys", this.form.element), card("Text", this.editor.element, this.#mistakes)),
      ),
      card("Difference", this.#difference),
      card("What the last minute would have been", this.#sharers, this.foresight.element),
    );
    this.editor.view.refresh();
    this.#draw();
    await draft.check();
    await this.foresight.findWorlds();
  }

  #fail(error) {
    if (!this.draft.signal.aborted) update(this.#outcome, h("span.error", prose(sentence(error.message))));
  }

  #onType(texts) {
    update(this.#outcome);
    this.draft.setTexts(texts);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.draft.check().catch((error) => this.#fail(error)), TYPING_PAUSE);
  }

  // The node that is written last on or above the line.
  #onMove(file, line) {
    const isAbove = ({ place: { node } }) => node.place[0] === file && node.place[1] <= line && !node.is_inline;
    const above = this.graph.rows
      .filter(isAbove)
      .sort((one, other) => other.place.node.place[1] - one.place.node.place[1]);
    if (above.length === 0 || this.graph.place?.node.place.join() === above[0].place.node.place.join()) return;
    this.graph.select(keyOf(above[0].place));
    this.graph.reveal(this.graph.selected);
    this.form.follow();
  }

  async #change(changes, pick) {
    update(this.#outcome);
    try {
      await this.draft.check(changes);
    } catch (error) {
      return this.#fail(error);
    }
    if (!pick) return;
    const row = this.graph.rows.findLast(({ place }) => pick(place));
    this.graph.select(row ? keyOf(row.place) : null);
    this.graph.reveal(this.graph.selected);
    this.form.follow();
  }

  async #finish(work) {
    this.#isBusy = true;
    this.#draw();
    await work().then(
      (words) => update(this.#outcome, words),
      (error) => this.#fail(error),
    );
    this.#isBusy = false;
    this.#draw();
  }

  #applyDraft() {
    this.#finish(async () => {
      const { name, version } = await this.draft.apply();
      return `Applied. Games that follow ${name} move to version ${version} now.`;
    });
  }

  #saveDraft() {
    this.#finish(async () => {
      const others = this.draft.alsoChanged.join(", ");
      const { saved, isLoaded } = await this.draft.save();
      return `Saved ${saved.join(" and ")}${others && `, also for ${others}`}. ${isLoaded ? `It is version ${this.draft.version} now.` : "The server has not loaded it yet."}`;
    });
  }

  #draw() {
    const { checked, isChanged, isRunning, version, on_disk, alsoChanged } = this.draft;
    this.editor.follow();
    update(this.#version, `version ${version}`);
    [this.#undo.disabled, this.#redo.disabled] = [!this.editor.canUndo, !this.editor.canRedo];
    const isReady = checked?.is_sound && !this.#isBusy;
    [this.#apply.disabled, this.#save.disabled] = [!isReady || isRunning, !isReady || !isChanged];
    update(this.#notice, `This is the file's text, and version ${version} has another.`);
    this.#notice.hidden = !(on_disk && !isChanged && !isRunning);
    update(this.#sharers, `Saving also changes ${alsoChanged.join(", ")}. Only ${this.draft.name} is tried here.`);
    this.#sharers.hidden = alsoChanged.length === 0;
    this.#save.textContent = `Save to the file${alsoChanged.length > 0 ? ` (${alsoChanged.length + 1} plans)` : ""}`;
    this.#save.title = [this.draft.name, ...alsoChanged].join(", ");
    if (!checked) return;
    const mistakes = checked.diagnostics.map(({ file, line, severity, message }, value) => {
      const where = file === this.draft.file_name ? "Line" : `${file}, line`;
      return h(`button.mistake.${severity}`, { value }, `${where} ${line}: `, prose(message));
    });
    update(this.#mistakes, mistakes.length > 0 ? mistakes : h("p.faint", "No mistakes."));
    update(
      this.#difference,
      checked.difference.length > 0 ? checked.difference.map(difference) : h("p.faint", "None."),
    );
    this.#drawGraph();
    this.foresight.follow();
  }

  #drawGraph() {
    const { outline, checked } = this.draft;
    this.graph.element.classList.toggle("stale", !checked?.outline);
    if (!outline) return;
    this.graph.show(outline, [outline.drives[this.graph.place?.drive]?.title]);
    // A mistake belongs to the node that is written last on or above its line.
    const nodes = this.graph.rows.map(({ place }) => place.node).filter(({ is_inline }) => !is_inline);
    const ownerOf = ({ file, line }) =>
      nodes
        .filter(({ place }) => place[0] === file && place[1] <= line)
        .sort((one, other) => other.place[1] - one.place[1])[0];
    const errors = (checked?.outline ? checked.diagnostics : [])
      .filter(({ severity }) => severity === "error")
      .map((it) => [ownerOf(it), it]);
    this.graph.light(({ node }) => {
      const [, error] = errors.find(([owner]) => owner === node) ?? [];
      return { kind: error && "error", words: error ? prose(error.message) : [] };
    });
    this.form.follow();
  }
}

export async function showPlan(page, place, signal) {
  await new PlanPage().open(page, place, signal);
}
