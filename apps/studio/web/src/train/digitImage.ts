// Turns strokes into a picture like MNIST's, whose digits fit a box of 20 pixels in 28 with their centre of mass in
// the middle. A network that never saw anything else misreads a digit that is small, off centre or thinly drawn.

export interface Point {
  x: number;
  y: number;
}
export type Stroke = Point[];

const boxShare = 20 / 28;
const penShare = 2.5 / 28;

function distanceToSegment(point: Point, from: Point, to: Point): number {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const along = ((point.x - from.x) * dx + (point.y - from.y) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(1, Math.max(0, along));
  return Math.hypot(point.x - from.x - share * dx, point.y - from.y - share * dy);
}

/** Ink from 0 to 1, row by row, with an edge one pixel soft. */
function rasterize(strokes: Stroke[], side: number, pen: number): number[] {
  const ink = new Array<number>(side * side).fill(0);
  const span = (a: number, b: number) =>
    [Math.max(0, Math.floor(Math.min(a, b) - pen)), Math.min(side, Math.ceil(Math.max(a, b) + pen))] as const;
  for (const stroke of strokes) {
    stroke.forEach((to, index) => {
      const from = stroke[index - 1] ?? to;
      const [left, right] = span(from.x, to.x);
      const [top, bottom] = span(from.y, to.y);
      for (let y = top; y < bottom; y++) {
        for (let x = left; x < right; x++) {
          const cover = pen / 2 + 0.5 - distanceToSegment({ x: x + 0.5, y: y + 0.5 }, from, to);
          ink[y * side + x] = Math.max(ink[y * side + x] ?? 0, Math.min(1, cover));
        }
      }
    });
  }
  return ink;
}

function centreOfMass(ink: number[], side: number): Point {
  const sum = (weight: (index: number) => number) => ink.reduce((total, value, at) => total + value * weight(at), 0);
  const mass = sum(() => 1);
  return { x: sum((at) => (at % side) + 0.5) / mass, y: sum((at) => Math.floor(at / side) + 0.5) / mass };
}

function extent(values: number[]): { middle: number; size: number } {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return { middle: (low + high) / 2, size: high - low };
}

/** Bytes, white on black, row by row. The strokes are scaled before they are inked, so the pen has one width. */
export function digitImage(strokes: Stroke[], side: number): number[] {
  const points = strokes.flat();
  if (points.length === 0) return new Array<number>(side * side).fill(0);
  const across = extent(points.map((point) => point.x));
  const down = extent(points.map((point) => point.y));
  const pen = penShare * side;
  const scale = (boxShare * side - pen) / (Math.max(across.size, down.size) || 1);
  const inkAround = (centre: Point) => {
    const place = ({ x, y }: Point) => ({
      x: centre.x + (x - across.middle) * scale,
      y: centre.y + (y - down.middle) * scale,
    });
    return rasterize(
      strokes.map((stroke) => stroke.map(place)),
      side,
      pen,
    );
  };
  // MNIST's centres of mass are on pixel 14 of 0 to 27, which is half a pixel past the picture's middle.
  const goal = side / 2 + 0.5;
  const mass = centreOfMass(inkAround({ x: goal, y: goal }), side);
  return inkAround({ x: 2 * goal - mass.x, y: 2 * goal - mass.y }).map((ink) => Math.round(ink * 255));
}
