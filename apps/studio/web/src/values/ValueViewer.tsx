import { describeValue } from "../api";
import { Notice, Section } from "../controls";
import { RunButton, RunStatus } from "../run/RunStatus";
import { useLastRun } from "../run/useRunner";
import { useStudio } from "../store";
import { TensorView } from "./TensorView";
import { useAnswer } from "./useAnswer";

/** The values on the store's `wire`. The Properties tab mounts it while a wire is chosen. */
export function ValueViewer() {
  const wire = useStudio((state) => state.wire);
  const result = useLastRun((run) => run.result);
  const address = wire && result ? { result: result.id, graph: wire.graph, wire: wire.from } : null;
  const { answer, asked, error, busy } = useAnswer(address, describeValue);
  const isOfWire = result && asked && asked.wire === wire?.from && asked.graph === wire.graph;
  return (
    <Section title="Values" action={<RunButton kind="quiet" />}>
      <RunStatus />
      {error && !busy && <Notice kind="error">{error}</Notice>}
      {answer && isOfWire && !error && (
        <TensorView key={asked.wire} name={asked.wire} address={asked} summary={answer} />
      )}
      {busy && !isOfWire && <p className="help">Computing this wire…</p>}
    </Section>
  );
}
