import { useMemo } from "react";
import { toNumber, type LayerView, type Values } from "../api";
import { scaleOf } from "../values/colours";
import { formatShape } from "../values/format";
import { Pixels } from "../values/Pixels";

const longestStrip = 64;

/** Channels side by side on one scale, or a list as a strip of cells. */
function Maps({ label, of }: { label: string; of: Values }) {
  const { planes, scale, columns } = useMemo(() => {
    const values = of.values.map(toNumber);
    const [count = 1, height = 1, width = 1] = of.shape;
    const [size, isList] = [height * width, of.shape.length < 3];
    return {
      planes: isList ? [values] : Array.from({ length: count }, (_, at) => values.slice(at * size, (at + 1) * size)),
      columns: isList ? Math.min(values.length, longestStrip) : width,
      scale: scaleOf(values),
    };
  }, [of]);
  const width = of.shape.length < 3 ? columns * (columns > 32 ? 9 : 18) : undefined;
  return (
    <>
      <span className="help">{label}</span>
      <div className="maps" role="group" aria-label={label}>
        {planes.map((values, at) => (
          <Pixels
            key={at}
            aria-label={`${label} ${at}`}
            values={values}
            columns={columns}
            scale={scale}
            style={{ width }}
          />
        ))}
      </div>
    </>
  );
}

export function LayerMaps({ layer: { node, operator, shape, maps, filters } }: { layer: LayerView }) {
  return (
    <div className="layer" role="group" aria-label={`Layer ${node}`}>
      <div className="row">
        <strong className="clipped">{node}</strong>
        <span className="help">
          {operator} {formatShape(shape)}
        </span>
      </div>
      {filters && <Maps label="Filters" of={filters} />}
      <Maps label={maps.shape.length < 3 ? "Values" : "Maps"} of={maps} />
    </div>
  );
}
