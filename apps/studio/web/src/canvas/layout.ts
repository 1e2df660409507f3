// Automatic layout, which ELK works out in a worker.
import ELK, { type ElkExtendedEdge, type ElkNode } from "elkjs/lib/elk-api";
import type { Position } from "../api";
import { entriesOf, findBlock, ownNames, type Block, type Draft, type Graph, type Item } from "../design/draft";
import { applyEdit, type Edit } from "../design/edits";
import { splitSource, wiresOf } from "../design/wires";
import {
  beside,
  boxHeight,
  boxWidth,
  columnGap,
  columnPitch,
  freeSpot,
  positionsOf,
  rowGap,
  rowPitch,
} from "./geometry";
import { shownGraphs } from "./geometry";

type Place = Item & { position: Position };

type Link = [source: number, target: number];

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
function linksOf(graph: Graph): Link[] {
  const names = new Set(ownNames(graph));
  const key = ({ kind, name }: Item) => `${kind === "output"} ${name}`;
  const numbers = new Map(entriesOf(graph).map((entry, number) => [key(entry), number]));
  return wiresOf(graph).flatMap(({ from, to }) => {
    const source = numbers.get(key({ kind: "node", name: splitSource(from, names).name }));
    const target = numbers.get(key(to));
    return source === undefined || target === undefined ? [] : [[source, target]];
  });
}

/**
 * The links that bring a weight or a constant to one reader, after that reader's first input. Laid out with the rest,
 * they would push a network's trunk further aside at every layer.
 */
function sideLinks(graph: Graph, links: Link[]): Set<Link> {
  const uses = new Map<number, number>();
  for (const end of links.flat()) uses.set(end, (uses.get(end) ?? 0) + 1);
  const isLeaf = (end: number) => uses.get(end) === 1 && end >= graph.inputs.length;
  // The links into one reader are in a row.
  return new Set(links.filter(([source, target], place) => isLeaf(source) && links[place - 1]?.[1] === target));
}

function elkGraph(count: number, links: Link[], aside: Set<Link>): ElkNode {
  const port = (id: string, x: number, y: number) => ({
    id,
    x,
    y,
    layoutOptions: { "elk.port.side": y ? "SOUTH" : "NORTH" },
  });
  const children = new Map(
    Array.from({ length: count }, (_, number) => {
      const ports = [port(`out${number}`, boxWidth / 2, boxHeight)];
      const layoutOptions = { "elk.portConstraints": "FIXED_POS" };
      return [number, { id: `${number}`, width: boxWidth, height: boxHeight, ports, layoutOptions }];
    }),
  );
  const edges: ElkExtendedEdge[] = [];
  let trunk = -1;
  for (const link of links) {
    const [source, target] = link;
    if (aside.has(link)) {
      children.delete(source);
      const above = children.get(trunk);
      if (above) above.width += columnPitch;
      continue;
    }
    trunk = source;
    // Ports in their order keep wires from crossing on the way in. All are near the middle, so that boxes line up.
    const ports = children.get(target)?.ports ?? [];
    ports.push(port(`in${edges.length}`, boxWidth / 2 + (ports.length - 1) / 100, 0));
    edges.push({ id: `wire${edges.length}`, sources: [`out${source}`], targets: [`in${edges.length}`] });
  }
  return { id: "graph", layoutOptions, children: [...children.values()], edges };
}

/** ELK leaves room between rows for wires that it routes. These are drawn as plain curves, so the rows close up. */
function closeRows(tops: number[]): Map<number, number> {
  const rows = [...new Set(tops)].sort((one, other) => one - other);
  let closed = 0;
  return new Map(rows.map((row, place) => [row, (closed += Math.min(rowPitch, row - (rows[place - 1] ?? row)))]));
}

async function layOut(graph: Graph, [left, top]: Position): Promise<Place[]> {
  const entries = entriesOf(graph);
  const links = linksOf(graph);
  const aside = sideLinks(graph, links);
  const { children = [] } = await elk.layout(elkGraph(entries.length, links, aside));
  const rows = closeRows(children.map(({ y = 0 }) => y));
  const positions = new Map<number, Position>(
    children.map(({ id, x = 0, y = 0 }) => [Number(id), [left + x, top + (rows.get(y) ?? 0)]]),
  );
  for (const [source, target] of aside) {
    const [x, y] = positions.get(target) ?? [left, top];
    positions.set(source, freeSpot([x + columnPitch, y - rowPitch], [...positions.values()]));
  }
  return entries.map(({ kind, name }, number) => ({ kind, name, position: positions.get(number) ?? [left, top] }));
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
