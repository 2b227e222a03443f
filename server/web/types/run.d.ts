// A run, as openapi.yaml describes it.

type Verdict = "pass" | "fail" | "na";
type JobStatus = "queued" | "running" | "completed" | "failed" | "cancelled";
type Direction = "higher_is_better" | "lower_is_better" | "closer_to_zero";
type Named<T> = Record<string, T>;

interface Problem {
  title: string;
  detail?: string;
  status?: number;
  errors?: { pointer: string; detail: string }[];
}

interface MetricValue {
  value: number | null;
  samples?: number;
  reason?: string | null;
  /** Under a variant. */
  degradation_percent?: number | null;
  /** Those that block its checks. */
  warnings?: { code: string; message: string }[];
}

interface Slice {
  gap: number | null;
  reason?: string;
  best?: string;
  worst?: string;
  groups: Named<MetricValue & Pick<Breakdowns, "classes">>;
}

interface Breakdowns {
  classes?: Named<MetricValue>;
  slices?: Named<Slice>;
}

interface Variant extends MetricValue, Breakdowns {}

interface Robustness {
  mean_corrupted: number | null;
  ratio_to_clean: number | null;
  reason: string | null;
  transforms: Named<{
    mean: number | null;
    points: { severity: unknown; variant: string; value: number | null }[];
  }>;
}

interface Move extends Place {
  reason?: string | null;
  before: number | null;
  after: number | null;
}

interface Comparison {
  run: string | null;
  value: number | null;
  change: number | null;
  reason: string | null;
  moved?: Move[];
}

/** GET /v1/runs/{id}/compare/{baseline} */
interface RunComparison {
  results: Named<Move & { parts?: Move[]; part_count?: number }>;
}

interface Result extends MetricValue, Breakdowns {
  metric: string;
  display_name: string;
  version: string;
  kind: "task" | "operational";
  direction: Direction;
  unit: string | null;
  range: [number | null, number | null];
  dataset: string;
  verdict: Verdict;
  /** What older runs have in place of `warnings`. */
  doubt?: string;
  companion_of?: string;
  config: Named<unknown>;
  protocol: Named<unknown>;
  truth_fingerprint: string | null;
  variants?: Named<Variant>;
  robustness?: Robustness;
  comparison?: Comparison;
}

interface Interval {
  lower: number | null;
  upper: number | null;
  confidence: number;
  method: string;
}

/** A check, or one part of a check on "*". */
interface Judgement {
  observed: number | null;
  verdict: Verdict;
  reason: string;
  samples?: number;
  interval?: Interval;
  variant?: string;
  class?: string | number | boolean;
  group?: string;
}

interface Check extends Judgement {
  result: string;
  name?: string;
  subject: string;
  criterion: string;
  place?: Place;
  /** The codes that made it na. */
  warnings?: string[];
  samples_behind?: number | null;
  min_pass_rate?: number;
  pass_rate?: number | null;
  slice?: Named<string | number | boolean>;
  min?: number;
  max?: number;
  max_degradation_percent?: number;
  max_gap?: number;
  max_regression?: number;
  max_regression_percent?: number;
  min_samples?: number;
  confidence?: number;
  parts?: Judgement[];
}

interface LinesDetail {
  type: "lines";
  x_label: string;
  y_label: string;
  frame: "free" | "unit_square" | "unit_diagonal" | "equal_scale";
  series: { name: string; points: (number | null)[][] }[];
}

interface MatrixDetail {
  type: "matrix";
  labels: string[];
  counts: number[][];
}

interface TableDetail {
  type: "table" | "bars";
  columns: string[];
  rows: [string, ...(number | null)[]][];
}

type Detail = { result: string; title: string } & (LinesDetail | MatrixDetail | TableDetail);

interface Identity {
  id?: string;
  status: JobStatus;
  verdict: Verdict | null;
  model: string | null;
  model_version: string | null;
  tags?: Named<string> | null;
  submitted_by?: string | null;
  policy?: { name: string; version: number } | null;
  created_at?: string;
  finished_at?: string | null;
  duration_seconds?: number | null;
}

interface Waiver {
  check: number;
  reason: string;
  actor: string | null;
  at: string;
}

interface Run extends Identity {
  verdict: Verdict;
  score: number | null;
  assay_version: string;
  error: Problem | null;
  request: (Named<unknown> & { inference?: { url: string } }) | null;
  headline: string;
  accept?: string[];
  waivers?: Waiver[];
  withheld?: string;
  warnings: { code: string; message: string; effect?: string; remedy?: string }[];
  results: Named<Result>;
  checks: Check[];
  datasets?: Named<{ units: string; count: number; count_before_sampling?: number }>;
  sample?: { size: number; seed: number; of: number } | null;
  inputs?: Named<{ ref: unknown; sha256: string | null; bytes: number; files: number }>;
  predictions?: { clean: string; variants: Named<string>; log: string };
  details?: Named<Detail>;
}

interface Shape {
  side: "truth" | "prediction";
  outcome: "hit" | "miss" | "false_alarm" | "ignored";
  class: string;
  score?: number;
  box?: number[];
  polygons?: number[][];
  keypoints?: number[];
}

interface Sample {
  kind: "worst" | "broken" | "regressed";
  check?: number | null;
  /** The true length of its list, of which the run keeps the first. */
  total?: number;
  class?: string | null;
  group?: string | null;
  size?: number[];
  normalized?: boolean;
  shapes?: Shape[];
  shapes_omitted?: number;
  thumbnail?: string;
  clean_shapes?: Shape[];
  clean_thumbnail?: string;
  champion_shapes?: Shape[];
  champion_loss?: number;
  result: string;
  variant: string | null;
  id: string;
  loss: number;
  loss_is: string;
  clean_loss?: number;
  facts: Named<unknown>;
}
