import { Fragment, useState } from "react";
import { Canvas } from "../canvas/Canvas";
import { plural, shortCount } from "../canvas/labels";
import { openBlock, select } from "../canvas/navigation";
import { Palette } from "../canvas/Palette";
import { Icon, IconButton, Tabs } from "../controls";
import { claimName, emptyGraph, entriesOf, setTitle } from "../design/draft";
import type { Edit } from "../design/edits";
import { Inspector } from "../inspector/Inspector";
import { Variables } from "../inspector/Variables";
import { RunPanel } from "../run/RunPanel";
import { studio, update, useCheckedSet, useStudio } from "../store";
import { tryEdit } from "../store/history";
import { StartShortcut } from "../train/StartButton";
import { Guard } from "./Guard";

const openSet = (set: number) => openBlock({ set, graph: 0, path: [] });

function addSet() {
  const { sets } = studio().draft;
  // Where there are several, commands choose one by its name.
  const taken = new Set(sets.map(({ name }) => name ?? ""));
  const naming = sets.flatMap((set, place): Edit[] =>
    set.name ? [] : [{ kind: "renameSet", set: place, name: claimName(setTitle(set, place), taken) }],
  );
  const contents = { name: claimName(`Set ${sets.length + 1}`, taken), variables: [], graphs: [emptyGraph()] };
  if (tryEdit([...naming, { kind: "addSet", contents }])) openSet(sets.length);
}

function SetBar() {
  const sets = useStudio(({ design }) => design.sets);
  const view = useStudio((state) => state.view);
  const tabs = Object.fromEntries(sets.map((set, place) => [place, setTitle(set, place)]));
  return (
    <nav className="set-bar row" aria-label="Sets">
      <Tabs tabs={tabs} chosen={`${view.set}`} onChoose={(set) => openSet(Number(set))} />
      {view.path.length === 0 && <IconButton icon="add" label="Add a set" onClick={addSet} />}
      {view.path.map(({ owner, body }, depth) => (
        <Fragment key={depth}>
          <Icon name="right" size={12} />
          <button className="crumb clipped" onClick={() => openBlock({ ...view, path: view.path.slice(0, depth + 1) })}>
            {owner}
            {body > 0 && `, body ${body + 1}`}
          </button>
        </Fragment>
      ))}
      <span className="grow" />
      <StartShortcut />
    </nav>
  );
}

function StatusBar() {
  const checked = useCheckedSet();
  const set = useStudio(({ design, view }) => design.sets[view.set]);
  const isUnread = useStudio(({ checked, checkFailure }) => checkFailure !== undefined || checked?.sets.length === 0);
  const graphs = checked?.graphs ?? [];
  const running = graphs.filter((_, place) => set?.graphs[place]?.active !== false);
  const total = (key: "parameters" | "flops") => running.reduce((sum, graph) => sum + graph[key], 0);
  const faults = [checked, ...graphs].flatMap((part) => part?.faults ?? []).length + Number(isUnread);
  if (set?.graphs.every((graph) => entriesOf(graph).length === 0)) return <footer className="status-bar" />;
  return (
    <footer className="status-bar row">
      {faults > 0 ? (
        <button className="fault-count" onClick={() => select([], { panel: "properties" })}>
          {plural(faults, "fault")}
        </button>
      ) : (
        checked && <span>No faults</span>
      )}
      <span className="grow" />
      {checked && <span>{plural(total("parameters"), "parameter")}</span>}
      {checked && <span title="For one row of a batch">{shortCount(total("flops"))} FLOPs</span>}
    </footer>
  );
}

export function DesignScreen() {
  const panel = useStudio((state) => state.panel);
  const [tool, setTool] = useState<"add" | "variables">(() => {
    const { design, view, panel } = studio();
    return panel === "run" && design.sets[view.set]?.variables.length ? "variables" : "add";
  });
  return (
    <div className="design-screen">
      <aside className="side left">
        <Tabs tabs={{ add: "Add", variables: "Variables" }} chosen={tool} onChoose={(tool) => setTool(tool)} />
        {tool === "add" ? <Palette /> : <Variables />}
      </aside>
      <div className="stage">
        <SetBar />
        <Guard>
          <Canvas />
        </Guard>
        <StatusBar />
      </div>
      <aside className="side right">
        <Tabs tabs={{ properties: "Properties", run: "Run" }} chosen={panel} onChoose={(panel) => update({ panel })} />
        <section className="side-body" aria-label="Properties" hidden={panel !== "properties"}>
          <Guard>
            <Inspector />
          </Guard>
        </section>
        <div className="side-body" hidden={panel !== "run"}>
          <Guard>
            <RunPanel />
          </Guard>
        </div>
      </aside>
    </div>
  );
}
