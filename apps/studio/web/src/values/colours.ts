type Colour = readonly [red: number, green: number, blue: number];

/** From numbers to colours. These stay the same in both themes, as a picture does. */
export interface Scale {
  low: number;
  high: number;
  stops: Colour[];
}

const rising: Colour[] = [
  [18, 16, 48],
  [48, 72, 150],
  [32, 146, 150],
  [124, 204, 108],
  [252, 236, 112],
];
const signed: Colour[] = [
  [30, 70, 170],
  [132, 168, 228],
  [245, 245, 245],
  [240, 152, 112],
  [180, 36, 36],
];
const notFinite: Colour = [255, 0, 255];

export const greyScale: Scale = {
  low: 0,
  high: 255,
  stops: [
    [0, 0, 0],
    [255, 255, 255],
  ],
};

/** Values of both signs get zero in the middle. */
export function scaleBetween(low: number, high: number): Scale {
  const reach = Math.max(-low, high);
  return low < 0 && high > 0 ? { low: -reach, high: reach, stops: signed } : { low, high, stops: rising };
}

export function scaleOf(values: number[]): Scale {
  const finite = values.filter(Number.isFinite);
  return scaleBetween(
    finite.reduce((a, b) => Math.min(a, b), Infinity),
    finite.reduce((a, b) => Math.max(a, b), -Infinity),
  );
}

export function colourOf(value: number, { low, high, stops }: Scale): Colour {
  if (!Number.isFinite(value)) return notFinite;
  const place = Math.min(1, Math.max(0, (value - low) / (high - low || 1))) * (stops.length - 1);
  const from = stops[Math.floor(place)] ?? notFinite;
  const to = stops[Math.ceil(place)] ?? from;
  const mix = (channel: 0 | 1 | 2) => from[channel] + (to[channel] - from[channel]) * (place % 1);
  return [mix(0), mix(1), mix(2)];
}

export const gradientOf = ({ stops }: Scale) =>
  `linear-gradient(to right, ${stops.map((stop) => `rgb(${stop.join(" ")})`).join(", ")})`;
