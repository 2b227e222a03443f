// The rest of the API's replies, and what the page's views are given.

interface Job extends Identity {
  id: string;
  created_at: string;
  progress: number;
  stage: string | null;
  values: Named<number | null>;
  error: Problem | null;
}

interface List<Item> {
  items: Item[];
  next_cursor: string | null;
}

interface JobList extends List<Job> {
  last_change: number;
  counts: Record<JobStatus, number>;
}

interface Model {
  name: string;
  runs: number;
  last_run: string;
  last_run_at: string;
  metrics: string[];
  aliases: Named<string>;
}

interface HistoryPoint extends MetricValue {
  run: string;
  created_at: string;
  model_version: string | null;
  direction: Direction;
  unit: string | null;
  verdict: Verdict;
  limits: { min?: number; max?: number };
  break_reason: string | null;
}

/** JSON Schema, with the form's own types "ref", "lines" and "pairs". */
interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  examples?: unknown[];
  enum?: unknown[];
}

interface Manifest {
  name: string;
  display_name: string;
  description: string;
  methodology: string;
  version: string;
  kind: Result["kind"];
  direction: Direction;
  required_columns: string[];
  config_schema: { properties: Named<Schema>; required?: string[] };
  family_display_name: string;
  reference: string | null;
  score_semantics: { range: Result["range"]; unit: string | null; never_passes: string | null };
  worked_example: { job: Named<unknown>; value: number; explanation: string };
}

type Query = Named<string | number | string[] | null | undefined>;

/** The keys that lead to a value in a job. */
type Path = (string | number)[];

interface Upload {
  file: File;
  ref?: string;
  failure?: Problem;
  done?: Promise<void>;
  /** Updates the controls that now stand for it. */
  show: () => void;
}

interface ViewRequest {
  query: URLSearchParams;
  /** Aborted when the user goes elsewhere. */
  signal: AbortSignal;
}

type View = (viewRequest: ViewRequest) => Promise<Content>;
