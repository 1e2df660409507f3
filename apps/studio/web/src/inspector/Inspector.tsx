// The Properties tab: a form for whatever is selected.
import { useMemo } from "react";
import { duplicate, removeSelection } from "../canvas/commands";
import { plural } from "../canvas/labels";
import { entryOf, select } from "../canvas/navigation";
import { Button, Field, IconButton, Notice, Section, TextInput } from "../controls";
import { entriesOf, findBlock, isFrozen } from "../design/draft";
import { faultsOf } from "../design/faults";
import { findOperator } from "../design/operators";
import { useCheckedSet, useStudio, type Target } from "../store";
import { blockOf, edit, tryEdit } from "../store/history";
import { ValueViewer } from "../values/ValueViewer";
import { InputForm, OutputForm } from "./EndForms";
import { freezeEdit, NodeForm } from "./NodeForm";
import { Overview } from "./Overview";
import "./inspector.css";

const deleteButton = (label: string) => <IconButton icon="trash" label={label} onClick={() => removeSelection()} />;

function ItemForm({ target }: { target: Target }) {
  const view = useStudio((state) => state.view);
  const block = useMemo(() => ({ ...view, graph: target.graph }), [view, target.graph]);
  const graph = useStudio(({ draft }) => findBlock(draft, block));
  const catalogue = useStudio((state) => state.catalogue);
  const hasWeights = useStudio(({ document }) => document?.hasWeights);
  const checked = useCheckedSet()?.graphs[target.graph];
  const entries = graph ? entriesOf(graph) : [];
  const place = entries.findIndex(({ kind, name }) => kind === target.kind && name === target.name);
  const entry = entries[place];
  if (!entry) return null;
  const operator = entry.kind === "node" ? findOperator(catalogue, entry.value.operator) : undefined;
  const rename = (typed: string) => {
    const name = typed.trim();
    if (name === target.name) return;
    edit({ kind: "rename", block, item: target, name });
    select([{ ...target, name }]);
  };
  const isStored = hasWeights && checked?.nodes[target.name]?.stored === "kept";
  return (
    // Not keyed by name, or renaming would take the focus from the field that was clicked next.
    <div key={`${target.graph} ${place}`}>
      <section className="section">
        <header className="row">
          <h2 className="grow clipped item-title">
            {entry.kind === "node" ? (operator?.name ?? entry.value.operator) : entry.kind}
          </h2>
          {deleteButton("Delete")}
        </header>
        {operator && <p className="muted">{operator.help}</p>}
        {faultsOf(entry, operator, checked).map((fault, place) => (
          <Notice key={place} kind="error">
            {fault}
          </Notice>
        ))}
        <Field
          label="Name"
          help={isStored && "The file's weights go by this name. Under another, they start at random"}
        >
          <TextInput value={entry.name} onCommit={rename} />
        </Field>
      </section>
      {entry.kind === "node" && <NodeForm node={entry.value} block={block} checked={checked} />}
      {entry.kind === "input" && <InputForm input={entry.value} block={block} />}
      {entry.kind === "output" && <OutputForm output={entry.value} block={block} />}
    </div>
  );
}

function ManyForm({ selection }: { selection: Target[] }) {
  const checked = useCheckedSet();
  const freeze = (isOn: boolean) =>
    tryEdit(
      selection.flatMap((target) => {
        const entry = entryOf(target);
        const changes = entry?.kind === "node" && isFrozen(entry.value) !== isOn && (!isOn || learns(target));
        return changes ? freezeEdit(blockOf(target), entry.value, isOn) : [];
      }),
    );
  const learns = ({ graph, name }: Target) => checked?.graphs[graph]?.nodes[name]?.weights?.length;
  return (
    <Section title={`${plural(selection.length, "item")} selected`} action={deleteButton("Delete")}>
      <div className="row">
        <Button onClick={duplicate}>Duplicate</Button>
        {selection.some(learns) && <Button onClick={() => freeze(true)}>Freeze</Button>}
        {selection.some(learns) && <Button onClick={() => freeze(false)}>Unfreeze</Button>}
      </div>
    </Section>
  );
}

export function Inspector() {
  const selection = useStudio((state) => state.selection);
  const wire = useStudio((state) => state.wire);
  if (wire) {
    return (
      <>
        <section className="section">
          <header className="row">
            <h2 className="grow clipped item-title">
              {wire.to.kind === "input" ? "Shared buffer" : `Wire from ${wire.from}`} to {wire.to.name}
            </h2>
            {deleteButton("Cut the wire")}
          </header>
        </section>
        <ValueViewer />
      </>
    );
  }
  if (selection.length > 1) return <ManyForm selection={selection} />;
  return selection[0] ? <ItemForm target={selection[0]} /> : <Overview />;
}
