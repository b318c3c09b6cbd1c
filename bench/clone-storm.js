// Many clones at once over git's protocol v2, and API calls beside them until the last clone ends.
// It works against any forge:
//
//   GIT_URL=http://127.0.0.1:8000/NAME/celery.git \
//   API_URL=http://127.0.0.1:8000/api/v3/repos/NAME/celery \
//   LOGIN=NAME TOKEN=... PACK_BYTES=35000000 \
//   k6 run --no-usage-report --address= bench/clone-storm.js
//
//   GIT_URL       the repository's clone URL, without credentials
//   API_URL       what the API calls GET, with `Authorization: token TOKEN`
//   LOGIN, TOKEN  the clones' Basic credentials
//   PACK_BYTES    the size of objects/pack/*.pack in a fresh `git clone --bare` from that forge.
//                 That clone warms the forge's caches, so restart the forge for a cold run.
//   CLONES        how many clones (100)
//   API_RATE      API calls a second, sent whether or not earlier ones were answered (20)
//   API_P99_MS    the limit for their 99th percentile, connecting included (1000)
//
// It prints its figures as JSON, and exits with 99 if a request failed, a clone was not whole or
// the p99 is over its limit.
//
// Packs are counted and dropped. A clone is whole if its pack came with status 200, the body ended
// where its Content-Length or its chunks said, and that client received at least PACK_BYTES. The
// count catches a server that ends its answer tidily after git has died. It includes headers, refs
// and framing, so a tidy end within that many bytes of the pack's last one goes unnoticed.

import encoding from "k6/encoding";
import exec from "k6/execution";
import http from "k6/http";
import { Counter, Trend } from "k6/metrics";

const GIT_URL = setting("GIT_URL");
const API_URL = setting("API_URL");
const LOGIN = setting("LOGIN");
const TOKEN = setting("TOKEN");
const PACK_BYTES = positive("PACK_BYTES");
const CLONES = positive("CLONES", 100);
const API_RATE = positive("API_RATE", 20);
const API_P99_MS = positive("API_P99_MS", 1000);

const TIMEOUT = "10m";
const AGENT = "git/2.39.5";
const GIT_HEADERS = {
  Authorization: `Basic ${encoding.b64encode(`${LOGIN}:${TOKEN}`)}`,
  "Git-Protocol": "version=2",
  "User-Agent": AGENT,
};
const CLONE_NUMBERS = Array.from({ length: CLONES }, (_, number) => number);

const packs = new Counter("packs");
const cloneEnd = new Trend("clone_end", true);
const apiLatency = new Trend("api_latency", true);

export const options = {
  discardResponseBodies: true,
  summaryTrendStats: ["count", "max", "p(99)"],
  scenarios: {
    clones: { executor: "per-vu-iterations", exec: "clone", vus: CLONES, maxDuration: TIMEOUT },
    api: { executor: "per-vu-iterations", exec: "callApi", vus: 1, maxDuration: TIMEOUT },
  },
  // A script cannot read the size of a dropped body, but a threshold can, for each tagged client.
  thresholds: Object.fromEntries([
    ["http_req_failed", ["rate==0"]],
    ["api_latency", [`p(99)<${API_P99_MS}`]],
    ...CLONE_NUMBERS.map((number) => [`packs{clone:${number}}`, ["count==1"]]),
    ...CLONE_NUMBERS.map((number) => [`data_received{clone:${number}}`, [`count>=${PACK_BYTES}`]]),
  ]),
};

function setting(name, fallback) {
  const value = __ENV[name] || fallback;
  if (!value) throw new Error(`Set ${name}: see the top of this script.`);
  return value;
}

function positive(name, fallback) {
  const value = Number(setting(name, fallback));
  if (!(value > 0)) throw new Error(`${name} must be a positive number.`);
  return value;
}

function pktLines(lines) {
  return lines.map((line) => `${(line.length + 5).toString(16).padStart(4, "0")}${line}\n`).join("");
}

function complete(response) {
  if (response.status !== 200 || response.error) {
    throw new Error(`${response.url}: status ${response.status} ${response.error}`);
  }
  return response;
}

function advertisement() {
  const params = { headers: GIT_HEADERS, responseType: "text", timeout: TIMEOUT };
  return complete(http.get(`${GIT_URL}/info/refs?service=git-upload-pack`, params)).body;
}

function command(name, args, responseType) {
  const head = pktLines([`command=${name}`, `agent=${AGENT}`, "object-format=sha1"]);
  const body = `${head}0001${pktLines(args)}0000`;
  const headers = {
    ...GIT_HEADERS,
    Accept: "application/x-git-upload-pack-result",
    "Content-Type": "application/x-git-upload-pack-request",
  };
  const compression = body.length > 1024 ? "gzip" : ""; // As git does.
  const params = { headers, compression, responseType, timeout: TIMEOUT };
  return complete(http.post(`${GIT_URL}/git-upload-pack`, body, params)).body;
}

function tips() {
  const prefixes = ["HEAD", "refs/heads/", "refs/tags/"].map((prefix) => `ref-prefix ${prefix}`);
  const refs = command("ls-refs", ["peel", "symrefs", ...prefixes], "text");
  const ids = refs.match(/[0-9a-f]{40}(?= refs\/(heads|tags)\/)/g);
  if (!ids || !refs.endsWith("\n0000")) throw new Error("The list of refs is empty or cut short.");
  return ids;
}

export function clone() {
  exec.vu.metrics.tags.clone = exec.scenario.iterationInTest;
  try {
    if (!advertisement().includes("version 2")) throw new Error("The forge lacks protocol v2.");
    const wants = tips().map((id) => `want ${id}`);
    command("fetch", ["thin-pack", "no-progress", "include-tag", "ofs-delta", ...wants, "done"], "none");
    packs.add(1);
  } finally {
    cloneEnd.add(Date.now() - exec.scenario.startTime);
  }
}

async function timeOneCall() {
  const params = { headers: { Authorization: `token ${TOKEN}` }, timeout: TIMEOUT };
  const { timings } = await http.asyncRequest("GET", API_URL, null, params);
  apiLatency.add(timings.blocked + timings.duration);
}

// k6's arrival-rate executors run for a fixed time, so this one iteration keeps the pace itself.
// Every other iteration is a clone, which lets it see when they have all ended.
export async function callApi() {
  const calls = [];
  const start = Date.now();
  while (exec.instance.iterationsCompleted + exec.instance.iterationsInterrupted < CLONES) {
    calls.push(timeOneCall());
    const due = start + (calls.length * 1000) / API_RATE;
    await new Promise((resolve) => setTimeout(resolve, Math.max(0, due - Date.now())));
  }
  await Promise.all(calls);
}

export function handleSummary({ metrics }) {
  const value = (metric, statistic) => metrics[metric]?.values[statistic] ?? 0;
  const received = (number) => value(`data_received{clone:${number}}`, "count");
  const isWhole = (number) => value(`packs{clone:${number}}`, "count") && received(number) >= PACK_BYTES;
  const result = {
    clones: CLONES,
    whole_clones: CLONE_NUMBERS.filter(isWhole).length,
    fewest_bytes: Math.min(...CLONE_NUMBERS.map(received)),
    seconds: value("clone_end", "max") / 1000,
    failed_requests: value("http_req_failed", "passes"), // A Rate's passes are its true values.
    api_calls: value("api_latency", "count"),
    api_p99_ms: value("api_latency", "p(99)"),
  };
  return { stdout: `${JSON.stringify(result, null, 2)}\n` };
}
