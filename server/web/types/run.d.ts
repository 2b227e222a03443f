// A run, as openapi.yaml describes it.

type Verdict = "pass" | "fail" | "na";
type JobStatus = "queued" | "running" | "completed" | "failed" | "cancelled";
type Direction = "higher_is_better" | "lower_is_better";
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

interface Variant extends MetricValue, Breakdowns {
  degradation_percent: number | null;
}

interface Robustness {
  mean_corrupted: number | null;
  ratio_to_clean: number | null;
  reason: string | null;
  transforms: Named<{
    mean: number | null;
    points: { severity: unknown; variant: string; value: number | null }[];
  }>;
}

interface Move {
  class?: string;
  column?: string;
  group?: string;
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
  created_at?: string;
  finished_at?: string | null;
  duration_seconds?: number | null;
}

interface Run extends Identity {
  verdict: Verdict;
  score: number | null;
  assay_version: string;
  error: Problem | null;
  request: (Named<unknown> & { inference?: { url: string } }) | null;
  warnings: { code: string; message: string }[];
  results: Named<Result>;
  checks: Check[];
  datasets?: Named<{ units: string; count: number; count_before_sampling?: number }>;
  sample?: { size: number; seed: number; of: number } | null;
  inputs?: Named<{ ref: unknown; sha256: string | null; bytes: number; files: number }>;
  predictions?: { clean: string; variants: Named<string>; log: string };
  details?: Named<Detail>;
}

interface Sample {
  kind: "worst" | "broken";
  result: string;
  variant: string | null;
  id: string;
  loss: number;
  loss_is: string;
  clean_loss?: number;
  facts: Named<unknown>;
}
