import { useMemo } from "react";
import { predictRow } from "../api";
import { Bars } from "../charts/Bars";
import { Button, Notice } from "../controls";
import { greyScale } from "../values/colours";
import { formatPercent } from "../values/format";
import { Pixels } from "../values/Pixels";
import { useAnswer } from "../values/useAnswer";
import { useKept } from "../values/useKept";
import { digitImage, type Stroke } from "./digitImage";
import { DrawingPad } from "./DrawingPad";
import { LayerMaps } from "./LayerMaps";
import { Card } from "./cards";
import type { Trained } from "./TestTab";

const blank: Stroke[] = [];
const mostBars = 12;

/** For a classifier of grey pictures `side` pixels square. While it `isLearning`, the maps follow its weights. */
export function DrawTab({ model, data, version, side, isLearning }: Trained & { side: number; isLearning: boolean }) {
  const [strokes, setStrokes] = useKept("drawing", blank);
  const row = useMemo(() => digitImage(strokes, side), [strokes, side]);
  const { answer, asked, error, busy } = useAnswer(
    { model, data, version, row },
    (question, signal) => predictRow(question.model, question.row, { data: question.data }, signal),
    () => (isLearning ? 1000 : undefined),
  );
  const hasInk = strokes.length > 0 && asked?.row.some((ink) => ink > 0);
  const chances = (answer?.answer ?? []).map((share, label) => ({
    name: answer?.classes[label] ?? String(label),
    share: hasInk ? share : 0,
  }));
  const likeliest = chances.toSorted((a, b) => b.share - a.share).slice(0, mostBars);
  const best = hasInk ? likeliest[0] : undefined;
  const clear = (
    <Button kind="quiet" disabled={strokes.length === 0} onClick={() => setStrokes(blank)}>
      Clear
    </Button>
  );
  return (
    <div className="split drawing">
      <Card title="Your drawing" aside={clear}>
        <DrawingPad strokes={strokes} onChange={setStrokes} />
        <div className="row reading">
          <Pixels aria-label="What the network sees" values={row} columns={side} scale={greyScale} />
          <span className="help grow">Centred and scaled, it is read as</span>
          <output className="clipped" aria-label="Answer" aria-busy={busy}>
            {best?.name ?? "–"}
          </output>
        </div>
        <Bars
          bars={(chances.length > mostBars ? likeliest : chances).map((chance) => ({
            ...chance,
            text: formatPercent(chance.share, 1),
            isChosen: chance === best,
          }))}
        />
      </Card>
      <Card title="Inside the network">
        {error && <Notice kind="error">{error}</Notice>}
        {answer?.layers.map((layer) => (
          <LayerMaps key={layer.node} layer={layer} />
        ))}
      </Card>
    </div>
  );
}
