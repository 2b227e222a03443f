// Uploads the helmet example, runs a job on it and exits as `assay run` does. The compiler checks
// every path, field and reply here against the types generated from openapi.yaml.
import { readFile } from "node:fs/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./build/assay.js";

type Problem = components["schemas"]["Problem"];

const EXIT_CODES = { pass: 0, fail: 1, error: 2, na: 3 };
const { ASSAY_SERVER = "http://127.0.0.1:8080", ASSAY_TOKEN } = process.env;
const assay = createClient<paths>({
  baseUrl: ASSAY_SERVER,
  headers: ASSAY_TOKEN ? { Authorization: `Bearer ${ASSAY_TOKEN}` } : {},
});

async function answer<T>(call: Promise<{ data?: T; error?: Problem }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.detail ?? "the server gave no answer");
  return data;
}

async function upload(name: string): Promise<string> {
  const bytes = await readFile(new URL(`../../helmet/${name}`, import.meta.url));
  const dataset = await answer(
    assay.POST("/v1/datasets", {
      headers: { "Content-Type": "application/octet-stream" },
      // The generator types a binary body as a string, so the bytes go through the serializer.
      body: name,
      bodySerializer: () => bytes,
    }),
  );
  return dataset.ref;
}

async function gate(): Promise<number> {
  const submitted = await answer(
    assay.POST("/v1/jobs", {
      body: {
        model: "helmet-detector",
        dataset: { truth: await upload("truth.json"), predictions: await upload("clean.json") },
        variants: { "fog-3": { predictions: await upload("fog-3.json") } },
        metrics: ["object_detection.map"],
        thresholds: [
          { metric: "map", min: 0.5 },
          { metric: "map", max_degradation_percent: 20 },
        ],
      },
    }),
  );
  if (!("id" in submitted)) throw new Error("the server made no job");

  const path = { id: submitted.id };
  let job = submitted;
  while (job.status === "queued" || job.status === "running") {
    job = await answer(assay.GET("/v1/jobs/{id}", { params: { path, query: { wait: 30 } } }));
  }
  const run = await answer(assay.GET("/v1/runs/{id}", { params: { path } }));
  if (run.status !== "completed") throw new Error(run.error?.detail ?? run.status);
  for (const check of run.checks) console.log(`${check.verdict}: ${check.reason}`);
  return EXIT_CODES[run.verdict];
}

process.exitCode = await gate().catch((error: Error) => {
  console.error(error.message);
  return EXIT_CODES.error;
});
