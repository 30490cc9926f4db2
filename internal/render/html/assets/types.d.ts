// The data that pack.go puts in a page.

type Unit = "bytes" | "bytes/s" | "seconds" | "cores" | "count";

interface Timelines {
  charts: Chart[];
  cycles: Cycle[];
  lanes: Lanes[];
  /** The cycles' sizes were cut to whole MiB. */
  wholeMiB: boolean;
  /** There were earlier cycles, which are only in the totals. */
  partial: boolean;
}

interface Chart {
  title: string;
  unit: Unit;
  basis: string;
  mark: string;
  /** Seconds, ascending. */
  at: number[];
  series: Series[];
}

interface Series {
  label: string;
  colour: string;
  shape: "area" | "line" | "dashes" | "stems" | "steps" | "stack";
  /** One for each time, and null where there is no data. A rate (steps or stack) holds since the time before. */
  values: (number | null)[];
}

/** A model.Cycle. */
interface Cycle {
  number: number;
  start_ns: number;
  pause1_ns: number;
  mark_ns: number;
  pause2_ns: number;
  assist_ns: number;
  background_ns: number;
  idle_ns: number;
  trigger_bytes: number;
  end_bytes: number;
  live_bytes: number;
  goal_bytes?: number;
  forced?: boolean;
  limited?: boolean;
}

/** A model.Lanes. */
interface Lanes {
  start_ns: number;
  from_ns: number;
  to_ns: number;
  procs: string[];
}

interface Flames {
  frames: Frame[];
  trees: Tree[];
}

interface Frame {
  name: string;
  file: string;
  /** Zero outside the user's code, where a frame stands for all the lines of its function. */
  line: number;
}

/** A report.Flame. Each list has an item for each call, in preorder. */
interface Tree {
  title: string;
  unit: Unit;
  mark: string;
  least: number;
  frame: number[];
  depth: number[];
  value: number[];
  colour: string[];
}

/** A picture on the page. */
interface Drawing {
  /** Fits it to a new width or theme. */
  redraw(): void;
  destroy(): void;
}
