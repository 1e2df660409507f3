// What the Properties tab shows while nothing is selected.
import { replaceHead, type CheckedGraph } from "../api";
import { beside } from "../canvas/geometry";
import { openBlock, reveal, select } from "../canvas/navigation";
import { Button, Field, IconButton, Notice, Section, TextInput } from "../controls";
import { draftOf, emptyGraph, entriesOf, graphTitle, isFrozen, setTitle, type Graph } from "../design/draft";
import { adviceOn, locateFault } from "../design/faults";
import { complain, studio, subjectOf, tell, useCheckedSet, useStudio, type Target } from "../store";
import { edit, tryEdit } from "../store/history";
import { freezeEdit } from "./NodeForm";

function Faults() {
  const checked = useCheckedSet();
  const unread = useStudio(
    ({ checked, checkFailure }) => checkFailure ?? (checked?.sets.length ? undefined : checked?.faults[0]?.message),
  );
  const located = checked?.graphs.flatMap(({ faults }, graph) => faults.map((fault) => ({ fault, graph }))) ?? [];
  const show = ({ fault, graph }: (typeof located)[number]) => {
    const { draft, view } = studio();
    const found = locateFault(draft.sets[view.set]?.graphs[graph] ?? emptyGraph(), fault);
    if (!found) return;
    const target = { ...found.item, graph };
    select([target], { view: { ...view, graph, path: found.path } });
    reveal(target);
  };
  if (!unread && located.length + (checked?.faults.length ?? 0) === 0) return null;
  return (
    <Section title="Faults">
      {[unread ?? [], checked?.faults.map(({ message }) => message) ?? []].flat().map((message, place) => (
        <Notice key={place} kind="error">
          {message}
        </Notice>
      ))}
      {located.map((entry, place) => (
        <button key={place} className="notice error" title="Show it" onClick={() => show(entry)}>
          {entry.fault.subject && <strong>{entry.fault.subject}: </strong>}
          {adviceOn(entry.fault)}
        </button>
      ))}
    </Section>
  );
}

function addGraph() {
  const { draft, view } = studio();
  const graphs = draft.sets[view.set]?.graphs ?? [];
  // Its input gives it a place on the canvas.
  const graph = { ...emptyGraph(), inputs: [{ name: "input", position: beside(graphs) }] };
  if (!tryEdit({ kind: "addGraph", set: view.set, place: graphs.length, graph })) return;
  const target: Target = { graph: graphs.length, kind: "input", name: "input" };
  select([target]);
  reveal(target);
}

function GraphRow({ graph, set, place, count }: { graph: Graph; set: number; place: number; count: number }) {
  const block = { set, graph: place, path: [] };
  const change = (change: Partial<Graph>) => edit({ kind: "changeGraph", block, change });
  const removal = { kind: "removeGraph", set, place } as const;
  const isVisible = graph.visible !== false;
  return (
    <div className="row graph-row" role="group" aria-label={graphTitle(graph, place)}>
      <input
        type="checkbox"
        aria-label="Active"
        title="Active: it runs with its set"
        checked={graph.active !== false}
        onChange={({ target }) => change({ active: target.checked ? undefined : false })}
      />
      <TextInput
        label="Graph name"
        value={graph.name ?? ""}
        placeholder={graphTitle(graph, place)}
        onCommit={(name) => change({ name: name.trim() || undefined })}
      />
      <IconButton
        icon={isVisible ? "eye" : "hidden"}
        label={isVisible ? "Hide" : "Show"}
        onClick={() => change({ visible: isVisible ? false : undefined })}
      />
      <IconButton
        icon="up"
        label="Run earlier"
        disabled={place === 0}
        onClick={() => tryEdit([removal, { kind: "addGraph", set, place: place - 1, graph }])}
      />
      <IconButton icon="trash" label="Delete the graph" disabled={count === 1} onClick={() => tryEdit(removal)} />
    </div>
  );
}

async function changeHead(text: string) {
  const state = studio();
  const { design, node } = await replaceHead({ ...subjectOf(state), design: state.draft }, Number(text));
  if (studio().draft !== state.draft) throw new Error("The design changed meanwhile. Try again.");
  edit({ kind: "replace", draft: draftOf(design) });
  reveal({ graph: state.view.graph, kind: "node", name: node });
  tell(`The head is now “${node}”, with ${text} outputs and new weights.`);
}

function FineTuning({ graph, checked }: { graph: Graph; checked: CheckedGraph }) {
  const view = useStudio((state) => state.view);
  const layers = graph.nodes.filter(({ id }) => checked.nodes[id]?.parameters);
  const freeze = (count: number) =>
    tryEdit(
      layers.flatMap((node, place) => (isFrozen(node) === place < count ? [] : freezeEdit(view, node, place < count))),
    );
  return (
    <Section title="Fine-tuning">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          changeHead(String(new FormData(event.currentTarget).get("outputs"))).catch(complain);
        }}
      >
        <Field label="Outputs of the head" help="Puts in a new last layer, for as many classes as your data has">
          <div className="row">
            <input name="outputs" aria-label="Outputs of the head" type="number" min={1} required defaultValue={10} />
            <Button type="submit">Replace the head</Button>
          </div>
        </Field>
      </form>
      <div className="row">
        <Button onClick={() => freeze(layers.length - 1)}>Freeze all but the head</Button>
        <Button onClick={() => freeze(0)}>Unfreeze all</Button>
      </div>
      <p className="help">
        {layers.filter(isFrozen).length} of {layers.length} layers are frozen. Training leaves those as they are.
      </p>
    </Section>
  );
}

const bodyHelp: Record<string, string> = {
  Loop: "Its inputs are the trip's number, then each value wired into the loop. Its outputs are their next values, then any to collect.",
  Scan: "Its inputs are the carried values, then a slice of each sequence. Its outputs are the next carried values, then any to collect.",
};

export function Overview() {
  const view = useStudio((state) => state.view);
  const set = useStudio(({ draft }) => draft.sets[view.set]);
  const hasSets = useStudio(({ draft }) => draft.sets.length > 1);
  const hasWeights = useStudio(({ document }) => document?.hasWeights);
  const checked = useCheckedSet()?.graphs[view.graph];
  const graph = set?.graphs[view.graph];
  const step = view.path.at(-1);
  if (!set || !graph) return null;
  if (step) {
    return (
      <>
        <Section title="Body">
          <p>
            {bodyHelp[checked?.nodes[step.owner]?.operator ?? ""] ?? "Its outputs are the results, in their order."}
          </p>
          <p className="help">To read a value from outside, select a node and choose it under Wires.</p>
          <Button onClick={() => openBlock({ ...view, path: view.path.slice(0, -1) })}>Leave the body</Button>
        </Section>
        <Faults />
      </>
    );
  }
  const learns = checked !== undefined && checked.parameters > 0;
  return (
    <>
      <Section title="Design">
        <p className="help">
          Click a box to change it, or a wire to see its values. Double-click the canvas to add more.
        </p>
      </Section>
      {set.graphs.some((graph) => entriesOf(graph).length > 0) && <Faults />}
      {learns && hasWeights && <FineTuning graph={graph} checked={checked} />}
      <Section title="Graphs" action={<IconButton icon="add" label="Add a graph" onClick={addGraph} />}>
        {set.graphs.map((graph, place) => (
          <GraphRow key={place} graph={graph} set={view.set} place={place} count={set.graphs.length} />
        ))}
        <p className="help">Those that are ticked run, from the top down.</p>
      </Section>
      <Section
        title="Set"
        action={
          hasSets && (
            <IconButton
              icon="trash"
              label="Delete the set"
              onClick={() => tryEdit({ kind: "removeSet", set: view.set })}
            />
          )
        }
      >
        <TextInput
          label="Set name"
          value={set.name ?? ""}
          placeholder={setTitle(set, view.set)}
          onCommit={(name) => edit({ kind: "renameSet", set: view.set, name: name.trim() })}
        />
      </Section>
    </>
  );
}
