// How boxes, frames and wires look.
import { BaseEdge, Handle, Position as Side, getBezierPath, type EdgeProps, type NodeProps } from "@xyflow/react";
import { memo } from "react";
import { Icon } from "../controls";
import { openBody, selectGraph } from "./navigation";
import { NodeCost } from "./NodeCost";
import { handleId, type Box, type Frame, type Link, type PlacedPort } from "./scene";

function Ports({ ports, type }: { ports: PlacedPort[]; type: "source" | "target" }) {
  return ports.map(({ port, label, spare, x }) => (
    <Handle
      key={port}
      id={handleId(port)}
      type={type}
      position={type === "source" ? Side.Bottom : Side.Top}
      className={spare ? "spare" : undefined}
      style={{ left: x }}
      title={label}
    />
  ));
}

function BoxView({ data }: NodeProps<Box>) {
  const { target, faults } = data;
  const classes = ["box", faults.length > 0 && "faulty", data.inactive && "inactive"].filter(Boolean).join(" ");
  return (
    <div className={classes} data-name={target.name} data-kind={target.kind} data-category={data.category}>
      <div className="box-line">
        <strong className="clipped">{data.title}</strong>
        {data.frozen && (
          <span className="frozen" title="Frozen: training leaves it alone">
            <Icon name="lock" size={12} />
          </span>
        )}
        <span className="box-note clipped">{data.note}</span>
      </div>
      {(data.detail || data.bodies.length > 0) && (
        <div className="box-line">
          <span className="box-detail clipped">{data.detail}</span>
          {data.bodies.map((name, body) => (
            <button
              key={body}
              className="box-body nodrag"
              title={`Open its ${name}`}
              onClick={(event) => {
                event.stopPropagation();
                openBody(target, body);
              }}
            >
              {name}
              <Icon name="right" size={10} />
            </button>
          ))}
        </div>
      )}
      <NodeCost target={target} counted={data.cost} />
      {data.outer && <div className="box-outer clipped">reads {data.outer}</div>}
      {faults.length > 0 && <div className="box-fault">{faults[0]}</div>}
      <Ports ports={data.inputs} type="target" />
      <Ports ports={data.results} type="source" />
    </div>
  );
}

function FrameView({ data }: NodeProps<Frame>) {
  return (
    <div className={data.current ? "frame current" : "frame"}>
      <button className="clipped nopan" title="Select the whole graph" onClick={() => selectGraph(data.graph)}>
        {data.title}
        {data.inactive && " (does not run)"}
      </button>
    </div>
  );
}

/** Of the label's font, on average. SVG cannot size a background to its text. */
const letterWidth = 5.7;

function WireView({ id, data, sourceX, sourceY, targetX, targetY }: EdgeProps<Link>) {
  const [path] = getBezierPath({ sourceX, sourceY, targetX, targetY });
  const label = data?.label;
  const width = label ? (label.sizes.length + label.type.length + 1) * letterWidth + 10 : 0;
  return (
    <g data-wire={id}>
      <BaseEdge path={path} interactionWidth={26} />
      {label && (
        <g
          className="wire-label"
          data-from={data.wire.from}
          transform={`translate(${sourceX} ${sourceY + 12 + 14 * label.row})`}
        >
          <rect x={-width / 2} y={-7} width={width} height={14} rx={7} />
          <text>
            {label.sizes} <tspan>{label.type}</tspan>
          </text>
        </g>
      )}
    </g>
  );
}

export const nodeTypes = { box: memo(BoxView), frame: memo(FrameView) };
export const edgeTypes = { wire: memo(WireView) };
