// Exporting a design or a run's model, in any format that the server lists.
import type { ReactNode } from "react";
import { exportFile, type ExportFormat, type Subject } from "../api";
import { tell, useStudio } from "../store";
import { SaveDialog } from "./FileDialog";

const model: ExportFormat = { ending: ".safetensors", name: "Model", help: "For weft predict and weft::load_model" };

interface ExportProps {
  title: string;
  name: string;
  /** A run's id, or what gives the design as it is when it is exported. */
  from: string | (() => Subject);
  onClose: () => void;
  children?: ReactNode;
}

export function ExportDialog({ from, ...rest }: ExportProps) {
  const listed = useStudio((state) => state.catalogue?.exports) ?? [];
  // Save already writes a run as a model, and a design as a design.
  const formats = typeof from === "string" ? listed : [...listed.filter(({ ending }) => ending !== ".weft"), model];
  const write = async (path: string, overwrite: boolean) => {
    const written = await exportFile(typeof from === "string" ? { run: from } : from(), path, overwrite);
    tell([`Exported ${written.path}.`, ...written.notes].join("\n"));
  };
  return <SaveDialog {...rest} extensions={formats.map(({ ending }) => ending)} formats={formats} onSave={write} />;
}
