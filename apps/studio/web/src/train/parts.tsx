// The small pieces that the training screen's tabs share.
import type { ReactNode } from "react";
import type { Picture, Sample, Score } from "../api";
import { Notice } from "../controls";
import { formatNumber } from "../values/format";

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="pane" aria-label={title}>
      <header className="row">
        <h3 className="grow clipped">{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Figures({ figures, children }: { figures: Record<string, string>; children?: ReactNode }) {
  return (
    <div className="figures pane">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <span className="help">{name}</span>
          <output aria-label={name} aria-live="off">
            {value}
          </output>
        </div>
      ))}
      {children}
    </div>
  );
}

export function BaselineWarning({ score: { accuracy, rmse, baseline = NaN } }: { score: Score }) {
  // On a random walk, luck alone gives a forecast a few percent.
  const isIdle = accuracy === undefined ? (rmse ?? NaN) > 0.98 * baseline : accuracy <= baseline;
  return (
    isIdle && (
      <Notice kind="warning">
        It does about as well as the naive answer, or worse, so it has learnt next to nothing.
      </Notice>
    )
  );
}

export function PictureCard({ title, picture }: { title: string; picture?: Picture }) {
  return (
    <Card title={title}>
      <div className="value-frame">{picture && <img src={picture.url} alt={title} />}</div>
    </Card>
  );
}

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

export function Bars({ bars }: { bars: { name: string; share: number; text: string; isChosen?: boolean }[] }) {
  return (
    <div className="bars">
      {bars.map(({ name, share, text, isChosen }, place) => (
        <div key={place} className={isChosen ? "chosen" : ""}>
          <span className="clipped" title={name}>
            {name}
          </span>
          <progress value={share} aria-label={name} />
          <span className="muted">{text}</span>
        </div>
      ))}
    </div>
  );
}
