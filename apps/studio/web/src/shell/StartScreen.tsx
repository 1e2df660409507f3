import { useEffect, useState } from "react";
import { createDocument, discardDocument, getDocument, type DocumentSummary, type Template } from "../api";
import { Button, Dialog, Icon, IconButton } from "../controls";
import { showDialog, timeText } from "../files/FileMenu";
import { open, refreshSession } from "../files/opening";
import { complain, studio, update, useStudio } from "../store";
import "./start.css";

/** A sketch for each card, as the strokes of a 120 by 64 drawing. */
const sketches: Record<Template["id"] | "empty", string> = {
  "mnist-dense":
    "M24 16L60 8 96 24 60 24 24 16 60 40 96 24 60 56 24 16M24 32L60 8 96 40 60 24 24 32 60 40 96 40 60 56 24 32M24 48L60 8M24 48L60 24M24 48L60 40M24 48L60 56",
  "mnist-conv":
    "M8 12h40v40H8zM19 22h18L25 44M60 20h26v26H60zM65 20v-5h26v26h-5M102 27h10v10h-10zM32 40l28-6M32 48l28-14M91 32h11",
  "learn-image": "M26 8h68v48H26zM26 48l20-20 16 16 10-9 22 17M76 17a4 4 0 100 8 4 4 0 000-8",
  table: "M22 10h76v44H22zM22 21h76M22 32h76M22 43h76M41 10v44M60 10v44M79 10v44M85 27h7M85 38h7M85 49h7",
  series: "M16 8v48h90M20 46l10-14 9 10 11-20 10 14 11-16 8 9M84 25l3-3M92 18l3-3M100 17l3 3",
  pictures: "M26 20a12 12 0 100 24 12 12 0 000-24M49 21h22v22H49zM94 20l13 23H81z",
  volumes: "M38 22h32v32H38zM38 22l14-12h32v32L70 54M70 22l14-12M45 16h32v32",
  playground:
    "M10 8h26v16H10zM10 40h26v16H10zM36 16c12 0 8 13 18 13M36 48c12 0 8-13 18-13M54 22h22v20H54zM61 32h8M65 28v8M76 32h14M90 24h22v16H90z",
  fractal: "M60 6L30 58h60zM45 32h30L60 58zM52.5 19h15L60 32zM37.5 45h15L45 58zM67.5 45h15L75 58z",
  empty: "M60 20v24M48 32h24",
};

function Card(props: { id: keyof typeof sketches; name: string; description: string; onOpen: () => Promise<void> }) {
  return (
    <button className="card" onClick={() => props.onOpen().catch(complain)}>
      <svg className="icon" viewBox="0 0 120 64" aria-hidden>
        <path d={sketches[props.id]} />
      </svg>
      <strong>{props.name}</strong>
      <span className="muted">{props.description}</span>
    </button>
  );
}

async function discard({ id }: DocumentSummary) {
  await discardDocument(id);
  if (studio().document?.id === id) update({ document: undefined, sync: "saved" });
  await refreshSession();
}

function Recent({ documents }: { documents: DocumentSummary[] }) {
  const [doomed, setDoomed] = useState<DocumentSummary>();
  const close = () => setDoomed(undefined);
  const resume = (id: string) =>
    // What is open keeps its undo history.
    id === studio().document?.id ? update({ screen: "design" }) : open(() => getDocument(id)).catch(complain);
  if (documents.length === 0) return <p className="muted">What you work on is autosaved, and will be listed here.</p>;
  return (
    <div className="recent">
      {documents.map((document) => (
        <div key={document.id} className="row">
          <button className="row grow" onClick={() => resume(document.id)}>
            <Icon name="file" />
            <strong className="clipped">{document.name}</strong>
            <span className="grow clipped muted">
              {document.file ?? document.origin}
              {document.file && document.unsaved && ", with edits that are not in the file"}
            </span>
            <span className="help">{timeText(document.modified)}</span>
          </button>
          <IconButton
            icon="close"
            label="Remove from this list"
            onClick={() => (document.unsaved ? setDoomed(document) : discard(document).catch(complain))}
          />
        </div>
      ))}
      {doomed && (
        <Dialog title={`Discard the edits of ${doomed.name}?`} onClose={close}>
          <p>They are in no file, and cannot be brought back.</p>
          <div className="actions">
            <Button onClick={close}>Keep them</Button>
            <Button kind="danger" onClick={() => discard(doomed).catch(complain).finally(close)}>
              Discard
            </Button>
          </div>
        </Dialog>
      )}
    </div>
  );
}

export function StartScreen() {
  const session = useStudio((state) => state.session);
  useEffect(() => void refreshSession().catch(complain), []);
  return (
    <div className="start">
      <header className="row">
        <div className="grow">
          <h1>Design, run and train neural networks</h1>
          <p className="muted">New here? Take the first card, and you will have a digit classifier within a minute.</p>
        </div>
        <Button icon="folder" onClick={() => showDialog("open")}>
          Open a design, model or ONNX file…
        </Button>
      </header>
      <div className="cards">
        {session?.templates.map((template) => (
          <Card
            key={template.id}
            {...template}
            onOpen={() => open(() => createDocument({ template: template.id }), "design", template.purpose === "run")}
          />
        ))}
        <Card
          id="empty"
          name="Empty design"
          description="Start from a blank canvas."
          onOpen={() => open(() => createDocument())}
        />
      </div>
      <h2>Recent</h2>
      <Recent documents={session?.recent ?? []} />
      <footer className="help">
        Weft {session?.version}, working in {session?.folder}
      </footer>
    </div>
  );
}
