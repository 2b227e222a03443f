// Who is signed in, what their role allows, and signing out.
import { discardAllDrafts } from "../form/drafts.js";
import { apiPath, getJson } from "./api.js";
import { store } from "./storage.js";

/** Each role may do all that the roles before it may. */
const ROLES = ["reader", "submitter", "approver", "admin"];

const otherTabs = new BroadcastChannel("assay-sign-out");

/** @type {Caller} */
let caller = { name: null, role: "reader" };

/**
 * Asked for with each view, since the server's token file may change at any time.
 * @param {AbortSignal} signal
 */
export async function refreshCaller(signal) {
  caller = await getJson(apiPath("identity"), signal);
}

export function currentCaller() {
  return caller;
}

/**
 * Only decides which buttons are offered. The server decides what is allowed.
 * @param {Caller["role"]} role
 */
export function hasRole(role) {
  return ROLES.indexOf(caller.role) >= ROLES.indexOf(role);
}

/**
 * Returns the function that signs this tab and every other out. None waits for the server.
 * @param {() => void} clearView
 */
export function prepareSignOut(clearView) {
  const signOutHere = () => {
    store("token", null);
    discardAllDrafts();
    caller = { name: null, role: "reader" };
    clearView();
  };
  otherTabs.addEventListener("message", signOutHere);
  return () => {
    signOutHere();
    otherTabs.postMessage(null);
  };
}
