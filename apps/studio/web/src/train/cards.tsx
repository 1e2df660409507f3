import type { ReactNode } from "react";
import type { Picture } from "../api";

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

export function PictureCard({ title, picture }: { title: string; picture?: Picture }) {
  return (
    <Card title={title}>
      <div className="value-frame">{picture && <img src={picture.url} alt={title} />}</div>
    </Card>
  );
}
