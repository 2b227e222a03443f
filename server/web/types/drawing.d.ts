// What the drawing code passes around.

/** Text is always text. null, undefined and false draw nothing. */
type Content = Node | string | number | null | undefined | false | Content[];
type Attributes = Named<string | number | boolean | null | undefined | ((event: any) => unknown)>;

interface Column<Row> {
  head: Content;
  cell: (row: Row) => Content;
  /** Class names, such as "number", or "wide" for a column that a phone can do without. */
  style?: string;
}

interface Axis {
  low: number;
  high: number;
  ticks: { at: number; label: string }[];
}

interface Point {
  x: number;
  /** null breaks the line. */
  y: number | null;
}

interface Series {
  name: string;
  points: Point[];
}

interface Limit {
  value: number;
  label: string;
}

/** One class, group or variant, with what the run's checks say about it. */
interface Part extends MetricValue {
  name: string;
  limits: number[];
  degradationLimits: number[];
  verdict?: Verdict;
  interval?: Interval;
}

/** Where in a result a value lies. With no field set, it is the whole of the clean data. */
interface Place {
  variant?: string;
  class?: string;
  column?: string;
  group?: string;
}
