import { useLayoutEffect, useRef, type CanvasHTMLAttributes } from "react";
import { colourOf, type Scale } from "./colours";

interface PixelsProps extends CanvasHTMLAttributes<HTMLCanvasElement> {
  /** Row by row. */
  values: number[];
  columns: number;
  scale: Scale;
}

/** One pixel for each number, which CSS enlarges. */
export function Pixels({ values, columns, scale, ...rest }: PixelsProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const rows = Math.ceil(values.length / columns) || 0;
  useLayoutEffect(() => {
    if (rows === 0) return;
    const image = new ImageData(columns, rows);
    values.forEach((value, at) => {
      image.data.set(colourOf(value, scale), at * 4);
      image.data[at * 4 + 3] = 255;
    });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [values, columns, rows, scale]);
  return <canvas ref={canvas} className="pixels" role="img" width={columns} height={rows} {...rest} />;
}
