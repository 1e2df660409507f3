import type { ReactNode } from "react";
import type { Sample } from "../api";
import { formatNumber } from "../values/format";

/** A row of the data: its picture, or else its first values. */
export function SampleTile({ sample, children }: { sample: Sample; children: ReactNode }) {
  return (
    <figure className="sample" title={`Row ${sample.row}`}>
      {sample.picture ? (
        <img className={sample.picture.width < 64 ? "pixels" : ""} src={sample.picture.url} alt={`Row ${sample.row}`} />
      ) : (
        <p title={sample.text}>{sample.text ?? sample.values?.map((value) => formatNumber(value, 3)).join(", ")}</p>
      )}
      <figcaption>{children}</figcaption>
    </figure>
  );
}
