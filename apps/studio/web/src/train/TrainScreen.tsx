import { useState } from "react";
import { describeData, getTraining, listTrainings, type DataSummary } from "../api";
import { Empty, Tabs } from "../controls";
import { useStudio, useSubject } from "../store";
import { useAnswer } from "../values/useAnswer";
import { useKept } from "../values/useKept";
import { CompareTab } from "./CompareTab";
import { DataTab } from "./DataTab";
import { DrawTab } from "./DrawTab";
import { ProgressTab } from "./ProgressTab";
import { RunBar } from "./RunBar";
import { dataName, isUnderWay, useSettings } from "./settings";
import { SettingsForm } from "./SettingsForm";
import { StartSection } from "./StartButton";
import { TestTab, type Trained } from "./TestTab";
import "./train.css";

const titles = { data: "Data", progress: "Progress", compare: "Compare", test: "Test", draw: "Draw" };
type Tab = keyof typeof titles;

/** The side of the square of bytes that each row is, if a drawing could stand for one. */
function drawableSide(data?: DataSummary): number | undefined {
  if (data?.type !== "uint8" || data.classes.length === 0) return undefined;
  const side = Math.sqrt(data.rowShape.reduce((product, size) => product * size, 1));
  return side >= 8 && side <= 128 && Number.isInteger(side) ? side : undefined;
}

/** The server holds the runs, so a reload loses nothing. */
function useRuns() {
  const document = useStudio((state) => state.document?.id);
  const [picked, pick] = useKept("run", "");
  const [orders, setOrders] = useState(0);
  const list = useAnswer({ orders, picked }, listTrainings, (runs) => (runs?.some(isUnderWay) ? 1000 : 3000));
  const all = list.answer ?? [];
  const own = all.filter((run) => run.document === document);
  const id = own.some((run) => run.id === picked) || (list.busy && picked) ? picked : own[0]?.id;
  const state = own.find((run) => run.id === id)?.state;
  const { answer } = useAnswer(
    id ? { id, state, orders } : null,
    (asked) => getTraining(asked.id),
    (run) => (!run || isUnderWay(run) ? 250 : undefined),
  );
  const run = answer?.id === id ? answer : undefined;
  return {
    all,
    own,
    run,
    isLoading: (list.busy || !!id) && !run,
    pick,
    refresh: () => setOrders((count) => count + 1),
  };
}

/** Fills the page below the top bar. */
export function TrainScreen() {
  const subject = useSubject();
  const hasWeights = useStudio((state) => state.document?.hasWeights);
  const settings = useSettings();
  const { all, own, run, isLoading, pick, refresh } = useRuns();
  const [chosenTab, setTab] = useKept<Tab | "">("training tab", "");

  const data = run?.settings.data ?? settings.data;
  const summary = useAnswer(data, (asked) => describeData(asked, 0, 0));
  const side = drawableSide(summary.error ? undefined : summary.answer);
  let trained: Trained | undefined =
    hasWeights && !run && !isLoading ? { model: subject, data, version: "" } : undefined;
  if (run && (run.model ?? (isUnderWay(run) && run.progress > 0))) {
    trained = { model: { run: run.id }, data, version: run.state === "running" ? "" : `${run.state} ${run.progress}` };
  }
  const isHidden = (tab: string) =>
    (tab === "draw" && !side && !summary.busy) || (tab === "test" && data.kind === "picture");
  const tabs = Object.fromEntries(Object.entries(titles).filter(([tab]) => !isHidden(tab))) as typeof titles;
  const tab = chosenTab && !isHidden(chosenTab) ? chosenTab : own.length > 0 ? "progress" : "data";
  const lacksModel = tab === "progress" ? !run : (tab === "test" || tab === "draw") && !trained;

  return (
    <div className="train-screen">
      <aside className="side left">
        <StartSection />
        <div className="side-body">
          <SettingsForm settings={settings} used={run?.device} />
        </div>
      </aside>
      <div className="stage">
        <header className="row">
          <Tabs<Tab> tabs={tabs} chosen={tab} onChoose={setTab} />
          {run && <RunBar run={run} runs={own} onChoose={pick} onChange={refresh} />}
        </header>
        <div className="sheet">
          {tab === "data" && <DataTab key={settings.data.source} settings={settings} />}
          {tab === "progress" && run && <ProgressTab key={run.id} run={run} />}
          {tab === "compare" && <CompareTab runs={all} data={dataName(data)} onChange={refresh} />}
          {tab === "test" && trained && <TestTab {...trained} />}
          {tab === "draw" && trained && side && (
            <DrawTab {...trained} side={side} isLearning={run?.state === "running"} />
          )}
          {lacksModel && !isLoading && (
            <Empty title="Nothing has been trained">
              {run && isUnderWay(run) ? "The first steps are on their way." : "Press Start training, on the left."}
            </Empty>
          )}
        </div>
      </div>
    </div>
  );
}
