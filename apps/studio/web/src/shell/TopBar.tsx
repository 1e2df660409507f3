import { Icon, IconButton, Tabs } from "../controls";
import { FileMenu, showDialog } from "../files/FileMenu";
import { update, useStudio } from "../store";
import { redo, undo } from "../store/history";
import { switchTheme } from "./theme";

const syncTitles = { saving: "Autosaving…", offline: "Not connected", conflict: "Not saved", refused: "Not saved" };

function DocumentTitle() {
  const document = useStudio((state) => state.document);
  const sync = useStudio((state) => state.sync);
  const settled = document?.file && !document.unsaved ? "Saved" : "Autosaved";
  return (
    <>
      <strong className="clipped" title={document?.file ?? document?.origin ?? undefined}>
        {document?.name}
      </strong>
      <span
        className="sync help"
        data-sync={sync}
        title={settled === "Saved" ? undefined : "Edits are kept as you make them. Save writes the .weft file."}
      >
        {sync === "saved" ? settled : syncTitles[sync]}
      </span>
    </>
  );
}

export function TopBar() {
  const screen = useStudio((state) => state.screen);
  const canUndo = useStudio(({ past }) => past.length > 0);
  const canRedo = useStudio(({ future }) => future.length > 0);
  const isOpen = screen !== "start";
  return (
    <header className="top-bar">
      <div className="row">
        <button className="brand row" title="Go to the start screen" onClick={() => update({ screen: "start" })}>
          <Icon name="weft" size={18} />
          Weft
        </button>
        {isOpen && <FileMenu />}
        {isOpen && <DocumentTitle />}
      </div>
      {isOpen && (
        <Tabs tabs={{ design: "Design", train: "Train" }} chosen={screen} onChoose={(screen) => update({ screen })} />
      )}
      <div className="row">
        {screen === "design" && <IconButton icon="undo" label="Undo" disabled={!canUndo} onClick={undo} />}
        {screen === "design" && <IconButton icon="redo" label="Redo" disabled={!canRedo} onClick={redo} />}
        <IconButton icon="theme" label="Switch theme" onClick={switchTheme} />
        <IconButton icon="help" label="Mouse and keys" onClick={() => showDialog("help")} />
      </div>
    </header>
  );
}
