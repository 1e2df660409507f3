// Automatic layout, which ELK works out in a worker.
import ELK, { type ElkPort } from "elkjs/lib/elk-api";
import type { Position } from "../api";
import { entriesOf, findBlock, ownNames, type Block, type Draft, type Graph, type Item } from "../design/draft";
import { applyEdit, type Edit } from "../design/edits";
import { splitSource, wiresOf } from "../design/wires";
import { beside, boxHeight, boxWidth, columnGap, freeSpot, positionsOf, rowGap, rowPitch } from "./geometry";
import { shownGraphs } from "./geometry";

type Place = Item & { position: Position };

const elk = new ELK({ workerUrl: "layout.js", algorithms: ["layered"] });

const layoutOptions = {
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.padding": "[top=0,left=0,bottom=0,right=0]",
  "elk.edgeRouting": "POLYLINE",
  "elk.spacing.nodeNode": `${columnGap}`,
  "elk.spacing.edgeNode": "72",
  "elk.spacing.componentComponent": `${columnGap}`,
  "elk.layered.spacing.nodeNodeBetweenLayers": `${rowGap}`,
  // One sweep: the default's seven take seconds on a large network, for a crossing or two fewer.
  "elk.layered.thoroughness": "1",
};

/** Each wire within the graph, between the numbers of its ends among `entriesOf(graph)`. */
function linksOf(graph: Graph): [number, number][] {
  const names = new Set(ownNames(graph));
  const key = ({ kind, name }: Item) => `${kind === "output"} ${name}`;
  const numbers = new Map(entriesOf(graph).map((entry, number) => [key(entry), number]));
  return wiresOf(graph).flatMap(({ from, to }) => {
    const source = numbers.get(key({ kind: "node", name: splitSource(from, names).name }));
    const target = numbers.get(key(to));
    return source === undefined || target === undefined ? [] : [[source, target]];
  });
}

async function layOut(graph: Graph, [left, top]: Position): Promise<Place[]> {
  const entries = entriesOf(graph);
  const links = linksOf(graph);
  const edges = links.map(([source], link) => ({ id: `e${link}`, sources: [`s${source}`], targets: [`p${link}`] }));
  const children = entries.map((_, number) => ({
    id: `${number}`,
    width: boxWidth,
    height: boxHeight,
    ports: [] as ElkPort[],
    layoutOptions: { "elk.portConstraints": "FIXED_POS" },
  }));
  // Ports in their order keep wires from crossing on the way in. All are near the middle, so that boxes line up.
  links.forEach(([, target], link) => {
    const ports = children[target]?.ports;
    ports?.push({
      id: `p${link}`,
      x: boxWidth / 2 + ports.length / 100,
      y: 0,
      layoutOptions: { "elk.port.side": "NORTH" },
    });
  });
  children.forEach(({ id, ports }) =>
    ports.push({ id: `s${id}`, x: boxWidth / 2, y: boxHeight, layoutOptions: { "elk.port.side": "SOUTH" } }),
  );
  const laid = await elk.layout({ id: "graph", layoutOptions, children, edges });
  // ELK leaves room between rows for wires that it routes. These are drawn as plain curves, so the rows close up.
  const tops = (laid.children ?? []).map(({ y = 0 }) => Math.round(y));
  const rows = [...new Set(tops)].sort((one, other) => one - other);
  const closed = new Map<number, number>();
  rows.reduce((last, row, place) => {
    const y = place === 0 ? 0 : last + Math.min(rowPitch, row - (rows[place - 1] ?? 0));
    closed.set(row, y);
    return y;
  }, 0);
  return entries.map(({ kind, name }, number) => ({
    kind,
    name,
    position: [left + (laid.children?.[number]?.x ?? 0), top + (closed.get(tops[number] ?? 0) ?? 0)],
  }));
}

/** Puts each item that has no position below what it reads, and leaves the others where the user put them. */
function fillIn(graph: Graph): Place[] {
  const entries = entriesOf(graph);
  const links = linksOf(graph);
  const positions = entries.map(({ value }) => value.position);
  return entries.flatMap(({ kind, name }, number) => {
    if (positions[number]) return [];
    const taken = positions.filter((position) => position !== undefined);
    const above = positions[links.find(([, target]) => target === number)?.[0] ?? -1];
    const position = freeSpot(above ? [above[0], above[1] + rowPitch] : (taken[0] ?? [0, 0]), taken);
    positions[number] = position;
    return [{ kind, name, position }];
  });
}

export const lacksPositions = (graph: Graph) => entriesOf(graph).some(({ value }) => !value.position);

/** Moves that lay out the shown graphs side by side: all of them afresh, or only what has no position. */
export async function layoutEdits(draft: Draft, view: Block, afresh: boolean): Promise<Edit[]> {
  const shown = shownGraphs(draft, view);
  const edits: Edit[] = [];
  const settled = afresh ? [] : shown.map(({ graph }) => graph);
  for (const { block, graph } of shown) {
    if (!afresh && !lacksPositions(graph)) continue;
    const isNew = afresh || positionsOf([graph]).length === 0;
    const move: Edit = { kind: "move", block, places: isNew ? await layOut(graph, beside(settled)) : fillIn(graph) };
    edits.push(move);
    settled.push(findBlock(applyEdit(draft, move), block) ?? graph);
  }
  return edits;
}

/** Has the worker load and compile ELK while the user is still choosing a file. */
export function warmUpLayout() {
  const graph: Graph = { inputs: [{ name: "x" }], nodes: [], outputs: [{ name: "y", from: "x" }] };
  layOut(graph, [0, 0]).catch(() => undefined);
}
