import { useRef, type PointerEvent } from "react";
import type { Point, Stroke } from "./digitImage";

/** Points run from 0 to 100 both ways. */
export function DrawingPad({ strokes, onChange }: { strokes: Stroke[]; onChange: (strokes: Stroke[]) => void }) {
  // Moves can come faster than renders, so the strokes so far are not read from the props.
  const drawing = useRef<{ pointer: number; earlier: Stroke[]; stroke: Stroke }>(null);
  const pointOf = ({ currentTarget, clientX, clientY }: PointerEvent): Point => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const within = (share: number) => Math.round(Math.min(1, Math.max(0, share)) * 1000) / 10;
    return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
  };
  const extend = (event: PointerEvent) => {
    if (drawing.current?.pointer !== event.pointerId) return;
    drawing.current.stroke = [...drawing.current.stroke, pointOf(event)];
    onChange([...drawing.current.earlier, drawing.current.stroke]);
  };
  const begin = (event: PointerEvent) => {
    if (event.button !== 0 || drawing.current) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drawing.current = { pointer: event.pointerId, earlier: strokes, stroke: [pointOf(event)] };
    extend(event);
  };
  return (
    <svg
      className="pad"
      viewBox="0 0 100 100"
      role="img"
      aria-label="Drawing pad"
      onPointerDown={begin}
      onPointerMove={extend}
      onLostPointerCapture={() => (drawing.current = null)}
    >
      {strokes.map((stroke, position) => (
        <polyline key={position} points={stroke.map(({ x, y }) => `${x},${y}`).join(" ")} />
      ))}
      {strokes.length === 0 && (
        <text x="50" y="52">
          Draw here
        </text>
      )}
    </svg>
  );
}
