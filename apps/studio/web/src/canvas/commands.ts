// What keys and buttons do to the selection or to the whole canvas.
import { checkDesign, type Position } from "../api";
import { emptyDraft, emptyGraph, entriesOf, findBlock, type Draft, type Graph } from "../design/draft";
import { applyEdit, type Edit } from "../design/edits";
import { fitFragment, fragmentOf } from "../design/fragments";
import { amend } from "../files/autosave";
import { complain, studio, type Target } from "../store";
import { blockOf, tryEdit } from "../store/history";
import { spotAt } from "./adding";
import { boundsOf, columnGap, positionsOf } from "./geometry";
import { layoutEdits } from "./layout";
import { fitView, pointOnCanvas, reveal, select, stage } from "./navigation";

function byGraph<Part extends Target>(targets: Part[]): [{ graph: number }, Part[]][] {
  const graphs = [...new Set(targets.map(({ graph }) => graph))];
  return graphs.map((graph) => [{ graph }, targets.filter((target) => target.graph === graph)]);
}

export function moveEdits(places: (Target & { position: Position })[]): Edit[] {
  return byGraph(places).map(([graph, places]) => ({ kind: "move", block: blockOf(graph), places }));
}

export function removeSelection(heal = true) {
  const { wire, selection } = studio();
  if (wire) tryEdit({ kind: "connect", block: blockOf(wire), from: "", to: wire.to });
  else tryEdit(byGraph(selection).map(([graph, items]) => ({ kind: "remove", block: blockOf(graph), items, heal })));
}

let copied = "";

const fragmentsIn = (text: string) => (JSON.parse(text) as Draft).sets[0]?.graphs ?? [];

/** The selection as text for the clipboard: a design with a graph for each that it spans. */
export function selectionText(): string {
  const { draft, selection } = studio();
  const graphs = byGraph(selection).map(([graph, items]) =>
    fragmentOf(findBlock(draft, blockOf(graph)) ?? emptyGraph(), items),
  );
  copied = JSON.stringify({ ...emptyDraft(), sets: [{ variables: [], graphs }] });
  return copied;
}

function addFragments(text: string, graph: number, corner: Position) {
  const fragments = fragmentsIn(text);
  const block = blockOf({ graph });
  const whole = boundsOf(positionsOf(fragments));
  let { draft } = studio();
  const edits = fragments.map((items): Edit => {
    const part = boundsOf(positionsOf([items]));
    const [x, y] = part && whole ? [part.x - whole.x, part.y - whole.y] : [0, 0];
    fitFragment(items, draft, block, [corner[0] + x, corner[1] + y]);
    draft = applyEdit(draft, { kind: "add", block, items });
    return { kind: "add", block, items };
  });
  if (!tryEdit(edits)) return;
  const added = fragments.flatMap(entriesOf).map(({ kind, name }) => ({ graph, kind, name }));
  select(added);
  if (added[0]) reveal(added[0]);
}

/** Text from elsewhere is taken only if it is what `selectionText` writes, and the engine can read it. */
async function isFragment(text: string): Promise<boolean> {
  try {
    const design: Draft = JSON.parse(text);
    const isWhole = ({ inputs, nodes, outputs }: Graph): boolean =>
      [...inputs, ...outputs].every(({ name }) => name) &&
      nodes.every((node) => node.inputs && node.attributes && (node.bodies ?? []).every(isWhole));
    return design.sets.every(({ graphs }) => graphs.every(isWhole)) && (await checkDesign({ design })).sets.length > 0;
  } catch {
    return false;
  }
}

export async function paste(text: string) {
  if (text !== copied && !(await isFragment(text))) throw new Error("The clipboard holds no nodes. Copy some first.");
  const { graph, position } = spotAt(pointOnCanvas(stage.pointer));
  addFragments(text, graph, position);
}

export function duplicate() {
  const { selection, view } = studio();
  if (selection.length === 0) return;
  const text = selectionText();
  const bounds = boundsOf(positionsOf(fragmentsIn(text)));
  if (bounds) addFragments(text, view.graph, [bounds.x + bounds.width + 3 * columnGap, bounds.y]);
}

/** Lays out everything as an edit, or, as no edit, just what has no position. */
export async function arrange(afresh = true): Promise<void> {
  const { draft, view } = studio();
  try {
    const edits = await layoutEdits(draft, view, afresh);
    if (studio().draft !== draft) return afresh ? arrange() : undefined;
    if (!afresh) amend(edits.reduce(applyEdit, draft));
    else if (tryEdit(edits)) fitView(true);
  } catch (error) {
    complain(error);
  }
}
