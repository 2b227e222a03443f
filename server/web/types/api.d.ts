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
  count?: number;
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
  policy?: string | null;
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

/** JSON Schema, with the form's own types "ref", "column", "lines" and "pairs". */
interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  examples?: unknown[];
  enum?: unknown[];
  /** The value is a ref, so it can be uploaded. */
  "x-ref"?: boolean;
}

/** GET /v1/schema */
interface JobSchema {
  job: Named<Schema>;
  threshold: Named<Schema>;
  inference: Named<Schema>;
  families: Named<{ dataset: Named<Schema>; roles: string[] }>;
}

interface WarningKind {
  code: string;
  effect: string;
  meaning: string;
  remedy: string;
}

interface Policy {
  name: string;
  version: number;
  current: boolean;
  models: string[];
  description: string | null;
  job: Named<any> & { datasets?: Named<Named<unknown>> };
  created_at: string;
  created_by: string | null;
}

/** What the job form needs to know of the server. */
interface FormCatalogue {
  manifests: Manifest[];
  schema: JobSchema;
  warnings: WarningKind[];
  policies: Policy[];
}

/** GET /v1/identity */
interface Caller {
  name: string | null;
  role: "reader" | "submitter" | "approver" | "admin";
  models?: string[] | null;
}

interface AuditEvent {
  at: string;
  actor: string | null;
  action: string;
  model: string | null;
  policy?: string;
  version?: number;
  alias?: string;
  run?: string | null;
  previous?: string | null;
  reason?: string | null;
  check?: number;
  id?: string;
  digest?: string;
}

interface Manifest {
  name: string;
  display_name: string;
  description: string;
  methodology: string;
  keywords?: string[];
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
  /** Bytes so far. */
  sent: number;
  controller: AbortController;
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
