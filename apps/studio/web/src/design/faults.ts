import type { CheckedGraph, Fault, Operator } from "../api";
import { allNames, blocksOf, type BodyStep, type Entry, type Graph, type Item } from "./draft";
import { inputPorts } from "./operators";

const unwired = "Wire a result into this output.";

/** An output may share its name with the node that it gives. */
const isOfOutput = ({ subject, message }: Fault) => message.includes(`output "${subject}": `);

/** What to say on an item's box. A loop or a branch also tells of the faults within it. */
export function faultsOf(entry: Entry, operator: Operator | undefined, checked: CheckedGraph | undefined): string[] {
  const faults = checked?.faults ?? [];
  const own = faults.filter((fault) => fault.subject === entry.name && isOfOutput(fault) === (entry.kind === "output"));
  if (entry.kind === "output" && !entry.value.from) return [unwired];
  if (entry.kind !== "node" || faults.length === 0) return own.map(({ cause }) => cause);

  // The engine counts inputs, where the user sees an empty port.
  const { inputs, bodies = [] } = entry.value;
  const isNeeded = (port: number | string) => operator?.inputs[Number(port)]?.count.startsWith("one");
  const empty = inputPorts(entry.value, operator).find(({ port }) => isNeeded(port) && !inputs[Number(port)]);
  if (empty && own.length > 0) return [`Wire a value into its port “${empty.label}”.`];

  const outputs = bodies.flatMap(blocksOf).flatMap((body) => body.outputs.filter(({ from }) => !from));
  const inner = new Set([...bodies.flatMap((body) => [...allNames(body)]), ...outputs.map(({ name }) => name)]);
  const within = faults.filter(({ subject }) => inner.has(subject));
  return [...own.map(({ cause }) => cause), ...within.map(({ subject }) => `Open its body: “${subject}” has a fault.`)];
}

/** The engine's cause, unless the canvas has a plainer way to say what to do. */
export function adviceOn(fault: Fault): string {
  if (fault.cause.startsWith('it reads "",')) return unwired;
  return fault.cause === "the graph has no output"
    ? "The graph has no output. Add an Output after its last node."
    : fault.cause;
}

/** The item that a fault is about, and the way to the body that holds it. */
export function locateFault(graph: Graph, fault: Fault): { path: BodyStep[]; item: Item } | undefined {
  const name = fault.subject;
  if (isOfOutput(fault)) {
    if (graph.outputs.some((output) => output.name === name)) return { path: [], item: { kind: "output", name } };
  } else if (graph.inputs.some((input) => input.name === name)) {
    return { path: [], item: { kind: "input", name } };
  } else if (graph.nodes.some(({ id }) => id === name)) {
    return { path: [], item: { kind: "node", name } };
  }
  for (const { id, bodies = [] } of graph.nodes) {
    for (const [body, inner] of bodies.entries()) {
      const found = locateFault(inner, fault);
      if (found) return { ...found, path: [{ owner: id, body }, ...found.path] };
    }
  }
  return undefined;
}
