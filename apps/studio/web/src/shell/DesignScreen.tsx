import { Tabs } from "../controls";
import { RunPanel } from "../run/RunPanel";
import { update, useStudio } from "../store";
import { ValueViewer } from "../values/ValueViewer";

export function DesignScreen() {
  const panel = useStudio((state) => state.panel);
  const wire = useStudio((state) => state.wire);
  return (
    <div className="design-screen">
      <aside className="side left" />
      <div className="stage" />
      <aside className="side right">
        <Tabs tabs={{ properties: "Properties", run: "Run" }} chosen={panel} onChoose={(panel) => update({ panel })} />
        <div className="side-body" hidden={panel !== "properties"}>
          {wire && <ValueViewer />}
        </div>
        <div className="side-body" hidden={panel !== "run"}>
          <RunPanel />
        </div>
      </aside>
    </div>
  );
}
