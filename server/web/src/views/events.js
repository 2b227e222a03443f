// The audit trail: who changed a policy, set an alias, waived a check or deleted something.
import { card, note, section } from "../base/blocks.js";
import { el } from "../base/dom.js";
import { formatTime } from "../base/format.js";
import { own } from "../base/lists.js";
import { dataTable } from "../base/table.js";
import { apiPath, getJson } from "../page/api.js";
import { linkTo } from "../page/routes.js";
import { pageHeading } from "../run/labels.js";
import { pager } from "./history.js";
import { runLink } from "./job-columns.js";

const MODEL_EVENTS_SHOWN = 20;

/** @param {AuditEvent} event */
function policyOfEvent({ policy, version }) {
  return linkTo(`policy ${policy}, version ${version}`, "policy", { name: policy, version });
}

/** @type {Named<(event: AuditEvent) => Content>} */
const EVENT_SENTENCES = {
  "policy.written": (event) => ["Wrote ", policyOfEvent(event)],
  "policy.deleted": (event) => ["Deleted ", policyOfEvent(event)],
  "alias.set": ({ alias, run, previous }) => [
    `Set ${alias} to run `,
    runLink(run ?? ""),
    previous && [", from ", runLink(previous)],
  ],
  "alias.removed": ({ alias }) => `Removed the alias ${alias}`,
  // The API counts checks from 0, and the page counts thresholds from 1.
  "check.waived": ({ check, run }) => [
    `Waived threshold ${(check ?? 0) + 1} of run `,
    runLink(run ?? ""),
  ],
  "job.cancelled": ({ id = "" }) => ["Cancelled job ", runLink(id)],
  "run.deleted": ({ id }) => ["Deleted run ", el("code", {}, id)],
  "dataset.deleted": ({ digest }) => ["Deleted the upload ", el("code", {}, digest)],
};

/**
 * @param {AuditEvent[]} events
 * @param {boolean} withModel
 */
function eventsTable(events, withModel) {
  if (events.length === 0) {
    return note("Nothing has been promoted, waived or deleted yet.");
  }
  const table = dataTable(
    [
      { head: "When", cell: ({ at }) => note(formatTime(at)), style: "time" },
      { head: "Who", cell: ({ actor }) => actor ?? note("no token"), style: "name" },
      withModel && {
        head: "Model",
        cell: ({ model }) => model && linkTo(model, "model", { name: model }),
        style: "name wide",
      },
      {
        head: "What",
        cell: (event) => [
          own(EVENT_SENTENCES, event.action)?.(event) ?? event.action,
          note(event.reason),
        ],
        style: "name",
      },
    ],
    events,
  );
  table.classList.add("events");
  return table;
}

/**
 * @param {string} model
 * @param {AbortSignal} signal
 */
export async function modelEventsSection(model, signal) {
  /** @type {List<AuditEvent>} */
  const list = await getJson(apiPath("events"), signal, { model, limit: MODEL_EVENTS_SHOWN });
  const more = list.next_cursor && el("p", {}, linkTo("See all its events", "events", { model }));
  return section("Events", card(null, eventsTable(list.items, false), more));
}

/** @type {View} */
export async function eventsView({ query, signal }) {
  const [model, cursor] = [query.get("model"), query.get("cursor")];
  /** @type {List<AuditEvent>} */
  const list = await getJson(apiPath("events"), signal, { model, cursor });
  return [
    pageHeading(model ? `Events of ${model}` : "Events", "Who decided what, newest first."),
    card(null, eventsTable(list.items, !model), pager("events", { model }, cursor, list)),
  ];
}
