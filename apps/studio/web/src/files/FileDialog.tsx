// Choosing a file in the studio's folder, which may be on another machine than the browser.
import { useEffect, useRef, useState, type ReactNode } from "react";
import { downloadAddress, listFiles, uploadFile, type ExportFormat, type FileEntry } from "../api";
import { Button, Checkbox, Dialog, Empty, Icon, IconButton, Notice, Select, messageOf } from "../controls";
import { useStudio } from "../store";
import { isKind } from "./autosave";
import "./files.css";

const folderOf = (path: string) => path.split("/").slice(0, -1).join("/");

const sizes = new Intl.NumberFormat("en", { notation: "compact", style: "unit", unit: "byte", unitDisplay: "narrow" });

interface ListProps {
  folder: string;
  shows: (entry: FileEntry) => boolean;
  onFolder: (folder: string) => void;
  onFile: (entry: FileEntry) => void;
  /** What to say of a folder with nothing to show. */
  children?: ReactNode;
}

function FileList({ folder, shows, onFolder, onFile, children }: ListProps) {
  const root = useStudio((state) => state.session?.folder);
  const [listing, setListing] = useState<{ entries?: FileEntry[]; truncated?: boolean; error?: string }>({});
  useEffect(() => {
    let isCurrent = true;
    void listFiles(folder)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((answer) => isCurrent && setListing(answer));
    return () => void (isCurrent = false);
  }, [folder]);
  const entries = listing.entries?.filter((entry) => entry.kind === "folder" || shows(entry));
  return (
    <div className="file-list">
      <header className="row">
        <IconButton icon="up" label="Up one folder" disabled={!folder} onClick={() => onFolder(folderOf(folder))} />
        <span className="clipped muted">{[root, folder].filter(Boolean).join("/")}</span>
      </header>
      <div className="file-rows">
        {entries?.map((entry) => (
          <div key={entry.path} className="row">
            <button
              className="row grow"
              onClick={() => (entry.kind === "folder" ? onFolder(entry.path) : onFile(entry))}
            >
              <Icon name={entry.kind === "folder" ? "folder" : "file"} />
              <span className="grow clipped">{entry.name}</span>
              {entry.kind !== "folder" && <span className="help">{sizes.format(entry.size).replace("BB", "GB")}</span>}
            </button>
            {entry.kind !== "folder" && (
              <a href={downloadAddress(entry.path)} download title="Download to this computer" aria-label="Download">
                <Icon name="download" />
              </a>
            )}
          </div>
        ))}
        {entries?.length === 0 && children}
        {listing.truncated && <Notice>This folder holds more than can be listed.</Notice>}
        {listing.error && <Notice kind="error">{listing.error}</Notice>}
      </div>
    </div>
  );
}

/** Runs the dialog's work, and closes it unless that fails. */
export function useAttempt(onClose: () => void) {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const attempt = async (work: () => unknown) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      onClose();
    } catch (error) {
      setState({ error });
    }
  };
  return { ...state, attempt, forget: () => setState(({ busy }) => ({ busy })) };
}

interface OpenProps {
  title: string;
  /** With "folder" among them, the folder that is showing can be chosen. */
  kinds: FileEntry["kind"][];
  onChoose: (path: string) => unknown;
  onClose: () => void;
}

export function OpenDialog({ title, kinds, onChoose, onClose }: OpenProps) {
  const [folder, setFolder] = useState("");
  const [showsAll, setShowsAll] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const { busy, error, attempt } = useAttempt(onClose);
  return (
    <Dialog title={title} onClose={onClose}>
      <FileList
        folder={folder}
        shows={({ kind }) => showsAll || kinds.includes(kind)}
        onFolder={setFolder}
        onFile={({ path }) => attempt(() => onChoose(path))}
      >
        <Empty title="No such files here">Upload one, or start weft studio in the folder that holds yours.</Empty>
      </FileList>
      {error !== undefined && <Notice kind="error">{messageOf(error)}</Notice>}
      <div className="row">
        <Checkbox label="Show all files" checked={showsAll} onChange={setShowsAll} />
        <span className="grow muted">{busy && "Opening…"}</span>
        <Button onClick={() => picker.current?.click()}>Upload a file…</Button>
        {kinds.includes("folder") && (
          <Button kind="primary" onClick={() => attempt(() => onChoose(folder || "."))}>
            Choose this folder
          </Button>
        )}
      </div>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          if (file) void attempt(async () => onChoose((await uploadFile(file, folder)).path));
          target.value = "";
        }}
      />
    </Dialog>
  );
}

interface SaveProps {
  title: string;
  /** To start from. It may have a folder and an extension. */
  name: string;
  extensions: string[];
  /** What some of those are called, and are for. */
  formats?: ExportFormat[];
  /** If it rejects with "exists", the user is asked, and it is called again with `overwrite`. */
  onSave: (path: string, overwrite: boolean) => unknown;
  onClose: () => void;
  children?: ReactNode;
}

export function SaveDialog({ title, name, extensions, formats, onSave, onClose, children }: SaveProps) {
  const [folder, setFolder] = useState(folderOf(name));
  const [stem, setStem] = useState(name.replace(/^.*\/|\.(weft|onnx|safetensors)$/g, ""));
  const [extension, setExtension] = useState(extensions[0] ?? "");
  const { busy, error, attempt, forget } = useAttempt(onClose);
  const hasExtension = (file: string) => extensions.some((known) => file.toLowerCase().endsWith(known));
  const path = [folder, stem.trim() + (hasExtension(stem.trim()) ? "" : extension)].filter(Boolean).join("/");
  // Leave to replace one file is no leave to replace another.
  const changing = (set: (value: string) => void) => (value: string) => {
    forget();
    set(value);
  };
  const exists = isKind(error, "exists");
  const formatOf = (file: string) => formats?.find(({ ending }) => file.toLowerCase().endsWith(ending));
  const options = extensions.map((value) => {
    const format = formatOf(value);
    return { value, label: format ? `${format.name} (${value === "/" ? "folder" : value})` : value };
  });
  return (
    <Dialog title={title} onClose={onClose}>
      {children}
      <FileList
        folder={folder}
        shows={(entry) => hasExtension(entry.name)}
        onFolder={changing(setFolder)}
        onFile={(entry) => changing(setStem)(entry.name)}
      />
      {error !== undefined && <Notice kind={exists ? "warning" : "error"}>{messageOf(error)}</Notice>}
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(() => onSave(path, false));
        }}
      >
        <input aria-label="File name" value={stem} onChange={(event) => changing(setStem)(event.target.value)} />
        <div className="extension">
          <Select label="Format" value={extension} options={options} onChange={changing(setExtension)} />
        </div>
        {exists && (
          <Button kind="danger" onClick={() => attempt(() => onSave(path, true))}>
            Replace
          </Button>
        )}
        <Button kind="primary" type="submit" disabled={busy || exists || !stem.trim()}>
          Save
        </Button>
      </form>
      {formats && <p className="help">{formatOf(path)?.help}</p>}
    </Dialog>
  );
}
