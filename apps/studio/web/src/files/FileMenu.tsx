import { useEffect, useState } from "react";
import { createDocument, getHistory, getRevision, openFile, withWeights } from "../api";
import { Button, Dialog, Icon, Notice, messageOf } from "../controls";
import { draftOf } from "../design/draft";
import { complain, studio, subjectOf, tell, update, useStudio, type Studio } from "../store";
import { edit } from "../store/history";
import { isKind, saveFile } from "./autosave";
import { ExportDialog } from "./ExportDialog";
import { OpenDialog, SaveDialog, useAttempt } from "./FileDialog";
import { open } from "./opening";

export const showDialog = (dialog?: Studio["dialog"]) => update({ dialog });
export const closeDialog = () => showDialog();

export const timeText = (time: number) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

async function saveTo(path?: string, overwrite = false) {
  await saveFile({ path, overwrite });
  tell(`Saved ${studio().document?.file}.`);
}

export function save() {
  if (!studio().document?.file) return showDialog("saveAs");
  saveTo().catch((error: unknown) => (isKind(error, "exists") ? showDialog("changed") : complain(error)));
}

/** They go into a copy, so that the open document keeps its own. */
async function loadWeights(path: string) {
  await open(() => withWeights(subjectOf(studio()), `${studio().document?.name} (loaded)`, path));
  tell(`This copy of the design has the weights of ${path}.`);
}

/** The way out when the server cannot take the edits. */
export function downloadDesign() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(studio().draft, null, 2)]));
  link.download = `${studio().document?.name}.weft`;
  link.click();
  URL.revokeObjectURL(link.href);
}

const items = [
  { label: "New design", run: () => open(() => createDocument()).catch(complain) },
  { label: "Open…", keys: "O", run: () => showDialog("open") },
  { label: "Save", keys: "S", run: save },
  { label: "Save as…", keys: "Shift S", run: () => showDialog("saveAs") },
  { label: "Load weights…", run: () => showDialog("weights") },
  { label: "Export…", run: () => showDialog("export") },
  { label: "Earlier versions…", run: () => showDialog("history") },
];

export const commandKey = /Mac|iP/.test(navigator.platform) ? "Cmd" : "Ctrl";

export function FileMenu() {
  const [corner, setCorner] = useState<{ left: number; top: number }>();
  const close = () => setCorner(undefined);
  return (
    <>
      <Button
        kind="quiet"
        aria-haspopup="menu"
        onClick={({ currentTarget }) => {
          const { left, bottom } = currentTarget.getBoundingClientRect();
          setCorner({ left, top: bottom + 4 });
        }}
      >
        File
        <Icon name="down" size={12} />
      </Button>
      {corner && (
        <div className="backdrop" onClick={close} onKeyDown={({ key }) => key === "Escape" && close()}>
          <div className="menu" role="menu" style={corner}>
            {items.map(({ label, keys, run }, place) => (
              <button key={label} role="menuitem" className="row" autoFocus={place === 0} onClick={run}>
                <span className="grow">{label}</span>
                {keys && <span className="help">{`${commandKey} ${keys}`}</span>}
              </button>
            ))}
          </div>
        </div>
      )}
    </>
  );
}

function HistoryDialog({ id }: { id: string }) {
  const [versions, setVersions] = useState<{ revision: number; modified: number }[]>([]);
  const { error, attempt } = useAttempt(closeDialog);
  useEffect(() => void getHistory(id).then(setVersions, complain), [id]);
  const restore = async (revision: number) =>
    edit({ kind: "replace", draft: draftOf(await getRevision(id, revision)) });
  return (
    <Dialog title="Earlier versions" onClose={closeDialog}>
      <p className="muted">These were autosaved. Click one to go back to it. That can be undone.</p>
      <div className="file-list file-rows">
        {versions.map(({ revision, modified }) => (
          <div key={revision} className="row">
            <button className="row grow" onClick={() => attempt(() => restore(revision))}>
              <span className="grow">Version {revision}</span>
              <span className="help">{new Date(modified).toLocaleString()}</span>
            </button>
          </div>
        ))}
      </div>
      {error !== undefined && <Notice kind="error">{messageOf(error)}</Notice>}
    </Dialog>
  );
}

function ChangedDialog({ file }: { file: string }) {
  const { error, attempt } = useAttempt(closeDialog);
  return (
    <Dialog title="The file has changed" onClose={closeDialog}>
      <p>Something else has written {file} since it was opened here.</p>
      {error !== undefined && <Notice kind="error">{messageOf(error)}</Notice>}
      <div className="actions">
        <Button kind="danger" onClick={() => attempt(() => saveTo(undefined, true))}>
          Replace it
        </Button>
        <Button onClick={() => attempt(() => open(() => openFile(file, true)))}>Open it instead</Button>
        <Button kind="primary" onClick={() => showDialog("saveAs")}>
          Save as…
        </Button>
      </div>
    </Dialog>
  );
}

export function FileDialogs() {
  const dialog = useStudio((state) => state.dialog);
  const document = useStudio((state) => state.document);
  if (dialog === "open") {
    const onChoose = (path: string) => open(() => openFile(path));
    return (
      <OpenDialog title="Open a file" kinds={["design", "model", "onnx"]} onChoose={onChoose} onClose={closeDialog} />
    );
  }
  if (!document) return null;
  const name = document.file ?? document.name;
  switch (dialog) {
    case "saveAs":
      return (
        <SaveDialog title="Save the design" name={name} extensions={[".weft"]} onSave={saveTo} onClose={closeDialog} />
      );
    case "export":
      return (
        <ExportDialog title="Export" name={name} from={() => subjectOf(studio())} onClose={closeDialog}>
          <Notice>
            This exports the design with{" "}
            {document.hasWeights ? "the weights that it was opened with" : "untrained weights"}. To export what a run
            has learnt, go to Train.
          </Notice>
        </ExportDialog>
      );
    case "weights":
      return (
        <OpenDialog title="Load weights" kinds={["weights", "model"]} onChoose={loadWeights} onClose={closeDialog} />
      );
    case "history":
      return <HistoryDialog id={document.id} />;
    case "changed":
      return <ChangedDialog file={name} />;
    default:
      return null;
  }
}
