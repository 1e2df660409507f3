import { useState } from "react";
import { continueTraining, exportFile, pauseTraining, stopTraining, type Training, type TrainingSummary } from "../api";
import { Button, Dialog, Field, Select } from "../controls";
import { ExportDialog } from "../files/ExportDialog";
import { SaveDialog } from "../files/FileDialog";
import { complain, tell, useStudio } from "../store";
import { NumberInput, wholeFrom } from "../values/NumberInput";
import { isUnderWay } from "./settings";

export function StateBadge({ state }: Pick<TrainingSummary, "state">) {
  return <span className={`state ${state}`}>{state}</span>;
}

function ContinueDialog({
  run,
  onContinue,
  onClose,
}: {
  run: Training;
  onContinue(epochs: number): void;
  onClose(): void;
}) {
  const left = Math.ceil(run.epochs - run.progress);
  const usual = left > 0 ? left : (run.settings.epochs ?? run.epochs);
  const [epochs, setEpochs] = useState<number>();
  const go = () => {
    onContinue(epochs ?? usual);
    onClose();
  };
  return (
    <Dialog title={`Continue ${run.name}`} onClose={onClose}>
      <Field label="More epochs" help="It goes on from the weights that were kept, with the options that it had.">
        <NumberInput {...wholeFrom(1)} value={epochs ?? usual} onChange={setEpochs} />
      </Field>
      <div className="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button kind="primary" onClick={go}>
          Continue
        </Button>
      </div>
    </Dialog>
  );
}

interface RunBarProps {
  run: Training;
  runs: TrainingSummary[];
  onChoose: (run: string) => void;
  /** Called once the server has taken an order. */
  onChange: () => void;
}

export function RunBar({ run, runs, onChoose, onChange }: RunBarProps) {
  const name = useStudio((state) => state.document?.name ?? "model");
  const [dialog, setDialog] = useState<"save" | "export" | "continue">();
  const close = () => setDialog(undefined);
  const order = (given: Promise<unknown>) => void given.then(onChange, complain);
  const write = async (path: string, overwrite: boolean) => {
    const { notes } = await exportFile({ run: run.id }, path, overwrite);
    tell([`Saved ${path}.`, ...notes].join("\n"));
  };
  const listed = runs.some(({ id }) => id === run.id) ? runs : [run, ...runs];
  return (
    <div className="row training-bar">
      <StateBadge state={run.state} />
      <Select
        label="Run"
        value={run.id}
        options={listed.map(({ id, name }) => ({ value: id, label: name }))}
        onChange={onChoose}
      />
      {run.state === "paused" && (
        <Button icon="play" onClick={() => order(continueTraining(run.id))}>
          Continue
        </Button>
      )}
      {isUnderWay(run) && run.state !== "paused" && (
        <Button icon="pause" disabled={run.state !== "running"} onClick={() => order(pauseTraining(run.id))}>
          Pause
        </Button>
      )}
      {isUnderWay(run) && (
        <Button icon="stop" disabled={run.state === "stopping"} onClick={() => order(stopTraining(run.id))}>
          Stop
        </Button>
      )}
      {!isUnderWay(run) && run.model && (
        <>
          <Button icon="play" onClick={() => setDialog("continue")}>
            Continue…
          </Button>
          <Button onClick={() => setDialog("save")}>Save model…</Button>
          <Button onClick={() => setDialog("export")}>Export model…</Button>
        </>
      )}
      {dialog === "continue" && (
        <ContinueDialog run={run} onContinue={(epochs) => order(continueTraining(run.id, epochs))} onClose={close} />
      )}
      {dialog === "save" && (
        <SaveDialog title="Save the model" extensions={[".safetensors"]} name={name} onSave={write} onClose={close} />
      )}
      {dialog === "export" && <ExportDialog title="Export the model" name={name} from={run.id} onClose={close} />}
    </div>
  );
}
