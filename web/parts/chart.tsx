import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { percent } from "./format.tsx";

const HEIGHT = 190;
const GREY = "#8891a0";
/** These colours stand out on both a light and a dark background. */
const COLOURS = [
  "#009e73",
  "#d55e00",
  "#3b8fd9",
  "#cc79a7",
  "#c79a00",
  "#8a6fdf",
  "#e5484d",
  "#17a2b8",
  "#7a9a01",
  "#a5754f",
  "#e06fd0",
  "#6a7fa8",
];

export interface Line {
  name: string;
  points: [x: number, y: number][];
}

interface ChartProps {
  title: string;
  /** How to read it. */
  note?: string;
  lines: Line[];
  /** The values are shares from 0 to 1. */
  inPercent?: boolean | undefined;
  /** With "day", x is in seconds since 1970, and the lines are drawn as bars. */
  along: "step" | "day";
  /** A value to compare with, drawn as a dashed horizontal line. */
  prompted?: number | undefined;
}

const valueText = (y: number, inPercent = false): string => (inPercent ? percent(y) : `${Number(y.toFixed(3))}`);

function optionsFor({ lines, along, prompted, inPercent }: ChartProps, width: number): uPlot.Options {
  const isDaily = along === "day";
  const axis = { stroke: GREY, grid: { stroke: `${GREY}30`, width: 1 }, ticks: { show: false } };
  const value = (_: uPlot, y: number | null): string => (y === null ? "" : valueText(y, inPercent));
  const day = (x: number): string =>
    new Date(1000 * x).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
  const series = lines.map(({ name, points }, at): uPlot.Series => {
    const colour = COLOURS[at % COLOURS.length];
    const shape = isDaily
      ? { fill: colour, width: 0, paths: uPlot.paths.bars?.({ size: [0.7, 40] }), points: { show: false } }
      : { spanGaps: true, points: { show: points.length < 20, size: 6 } };
    return { label: name, stroke: colour, width: 2, value, ...shape };
  });
  const level = {
    label: "Untrained model",
    stroke: GREY,
    dash: [6, 4],
    value,
    spanGaps: true,
    points: { show: false },
  };
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 1e5];
  return {
    width,
    height: HEIGHT,
    scales: {
      x: { time: false, ...(isDaily && { range: (_, min, max) => [min - 43_200, max + 43_200] }) },
      y: { range: (_, min, max) => uPlot.rangeNum(Math.min(0, min), Math.max(max, min + 0.1), 0.1, true) },
    },
    axes: [
      {
        ...axis,
        size: 30,
        incrs: steps.map((step) => step * (isDaily ? 86_400 : 1)),
        ...(isDaily && { space: 70, values: (_, xs) => xs.map(day) }),
      },
      { ...axis, size: 48, ...(isDaily && { incrs: steps }), ...(inPercent && { values: (_, ys) => ys.map(percent) }) },
    ],
    series: [
      { label: isDaily ? "Day" : "Step", value: (_, x) => (isDaily && x ? day(x) : (x ?? "")) },
      ...series,
      ...(prompted === undefined ? [] : [level]),
    ],
  };
}

export function Chart(props: ChartProps) {
  const { title, note, lines, along, prompted, inPercent } = props;
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const known = lines.flatMap(({ points }) => points.map(([x]) => x));
    const xs = [...new Set(along === "step" ? [0, 1, ...known] : known)].sort((a, b) => a - b);
    const columns = lines.map(({ points }) => new Map(points)).map((ys) => xs.map((x) => ys.get(x) ?? null));
    if (prompted !== undefined) columns.push(xs.map(() => prompted));
    const plot = new uPlot(optionsFor(props, element.clientWidth), [xs, ...columns], element);
    const resizing = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify(props)]);

  const latest = lines.map(({ name, points }) => `${name} ${valueText(points.at(-1)?.[1] ?? 0, inPercent)}`).join(", ");
  return (
    <article>
      <h3>{title}</h3>
      {note && <p class="muted">{note}</p>}
      <div ref={frame} role="img" aria-label={`${title}. Latest: ${latest}`} />
    </article>
  );
}
