// A metric over a model's runs. Runs are evenly spaced, since they tend to come in bursts.
import { VERDICT_WORDS } from "../base/badges.js";
import { el, svg } from "../base/dom.js";
import { formatNumber, formatTime } from "../base/format.js";
import { axisAround } from "./axis.js";
import { Plot, legend, legendEntry, legendLine, verdictMark } from "./plot.js";

const MOST_RUN_TICKS = 7;
const VERSION_CHARACTERS = 10;

/**
 * Ticks name the model's versions, or the days where a run has none.
 * @param {HistoryPoint[]} history
 */
function runAxis(history) {
  const hasVersions = history.every(({ model_version }) => model_version);
  const step = Math.ceil(history.length / MOST_RUN_TICKS);
  const ticks = history
    .map(({ created_at, model_version }, at) => ({
      at,
      label:
        (hasVersions && model_version?.slice(0, VERSION_CHARACTERS)) || created_at.slice(0, 10),
    }))
    .filter(({ at }) => at % step === 0);
  const [from, to] = [0, history.length - 1].map((at) => formatTime(history[at].created_at));
  const label = `${hasVersions ? "Version of each run" : "Runs"}, from ${from} to ${to}`;
  return { low: -0.5, high: history.length - 0.5, ticks, label };
}

/**
 * Each run's own limit, as steps.
 * @param {HistoryPoint[]} history
 * @param {"min" | "max"} side
 */
function limitSteps(history, side) {
  return history.flatMap(({ limits }, x) =>
    [x - 0.5, x + 0.5].map((edge) => ({ x: edge, y: limits[side] ?? null })),
  );
}

/** @param {HistoryPoint[]} history */
function trendLegend(history) {
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICT_WORDS));
  return legend(
    verdicts.map((verdict) => legendEntry(verdictMark(verdict), VERDICT_WORDS[verdict])),
    history.some(({ limits }) => (limits.min ?? limits.max) != null) &&
      legendLine("limit", "Limit"),
    history.some(({ break_reason }) => break_reason) &&
      legendEntry(
        svg("path", { class: "line break", d: "M0-7v14" }),
        "Not comparable across this line",
      ),
  );
}

/**
 * A run with no value is marked on the bottom edge, off the line.
 * @param {HistoryPoint[]} history oldest first
 * @param {string} label
 * @param {(run: string) => string} addressOfRun
 */
export function trendChart(history, label, addressOfRun) {
  const heights = history.flatMap(({ value, limits }) => [value, limits.min, limits.max]);
  const runs = runAxis(history);
  const plot = new Plot(runs, axisAround(heights));
  const curve = history.flatMap(({ value, break_reason }, x) => [
    ...(break_reason ? [{ x, y: null }] : []),
    { x, y: value },
  ]);
  // The table beneath has the same links for the keyboard.
  const marks = history.map(({ run, value, verdict, created_at }, x) =>
    plot.pin(
      { x, y: value ?? plot.y.low },
      svg(
        "a",
        { href: addressOfRun(run), tabindex: -1 },
        svg("title", {}, `${formatNumber(value)} on ${formatTime(created_at)}`),
        svg("circle", { class: "pad", r: 8 }),
        verdictMark(verdict),
      ),
    ),
  );
  const drawing = plot.draw(
    { x: runs.label, y: label },
    history.map(({ break_reason }, x) => break_reason && plot.upright(x - 0.5, "line break")),
    plot.line(limitSteps(history, "min"), "limit"),
    plot.line(limitSteps(history, "max"), "limit"),
    plot.line(curve, "series-0"),
    marks,
  );
  return el("figure", { class: "trend" }, drawing, trendLegend(history));
}
