import { complain, studio, update, type Step, type Studio, type Target } from ".";
import { findBlock, findEntry, withoutPositions, type Block, type Draft } from "../design/draft";
import { applyEdit, type Edit } from "../design/edits";
import { isSameWire, wiresOf } from "../design/wires";

/** Older states are still among the server's revisions. */
const mostSteps = 1000;

/** The nearest place that still exists. */
function settle(draft: Draft, view: Block): Block {
  if (findBlock(draft, view)) return view;
  if (view.path.length > 0) return settle(draft, { ...view, path: view.path.slice(0, -1) });
  return { set: Math.min(view.set, draft.sets.length - 1), graph: 0, path: [] };
}

export const blockOf = ({ graph }: { graph: number }): Block => ({ ...studio().view, graph });

/** What follows from a new draft. */
export function showing(draft: Draft, wanted = studio().view): Partial<Studio> {
  const { design, selection, wire } = studio();
  const view = settle(draft, wanted);
  const computed = withoutPositions(draft);
  const exists = (target: Target) => findEntry(findBlock(draft, { ...view, graph: target.graph }), target);
  const isSame = JSON.stringify(computed) === JSON.stringify(design);
  const reader = wire && findBlock(draft, { ...view, graph: wire.graph });
  const shares = wire?.to.kind === "input" && reader?.inputs.some(({ name, buffer }) => name === wire.from && buffer);
  const isWired = shares || (reader && wiresOf(reader).some((other) => isSameWire(other, wire)));
  return {
    draft,
    design: isSame ? design : computed,
    view,
    selection: selection.every(exists) ? selection : selection.filter(exists),
    wire: isWired ? wire : undefined,
  };
}

/** Applies the edits as one step that can be undone. If one throws, none is applied. */
export function edit(edits: Edit | Edit[], gesture?: string) {
  const { draft, past, view } = studio();
  const after = [edits].flat().reduce(applyEdit, draft);
  if (after === draft) return;
  const last = past.at(-1);
  const continues = last && gesture !== undefined && last.gesture === gesture;
  const step: Step = continues ? { ...last, after } : { before: draft, after, view, gesture };
  const earlier = continues ? past.slice(0, -1) : past.slice(1 - mostSteps);
  update({ ...showing(after), past: [...earlier, step], future: [] });
}

/** As `edit`, but a refusal is shown to the user. */
export function tryEdit(edits: Edit | Edit[], gesture?: string): boolean {
  try {
    edit(edits, gesture);
    return true;
  } catch (error) {
    complain(error);
    return false;
  }
}

export function undo() {
  const { past, future } = studio();
  const step = past.at(-1);
  if (step) update({ ...showing(step.before, step.view), past: past.slice(0, -1), future: [...future, step] });
}

export function redo() {
  const { past, future } = studio();
  const step = future.at(-1);
  if (step) update({ ...showing(step.after, step.view), past: [...past, step], future: future.slice(0, -1) });
}
