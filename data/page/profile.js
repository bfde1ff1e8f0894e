// Decodes the data that formats/export/page_data.c wrote, and sums the costs of chosen threads.
import { Counts, Reader } from "./reader.js";

/** @param {Reader} reader */
function readStacks(reader) {
  /** @type {StackTree} */
  const tree = { parents: [-1], funcs: [-1], nodeByStack: new Uint32Array(reader.number()) };
  const path = [0];
  for (let left = reader.number(); left > 0; left--) {
    const stack = reader.number();
    let depth = reader.number();
    for (let added = reader.number(); added > 0; added--) {
      tree.parents.push(path[depth]);
      path[++depth] = tree.funcs.push(reader.number()) - 1;
    }
    tree.nodeByStack[stack] = path[depth];
  }
  return tree;
}

/** @param {Reader} reader */
function readProcesses(reader) {
  return reader.table((id) => ({
    id,
    name: reader.text(),
    host: reader.text(),
    pid: reader.number(),
    rank: reader.optional(),
    run: reader.number(),
    estimated: Boolean(reader.number()),
  }));
}

/**
 * @param {Reader} reader
 * @param {Process[]} processes
 */
function readThreads(reader, processes) {
  return reader.table((id) => ({
    id,
    process: processes[reader.number()],
    name: reader.text(),
    tid: reader.number(),
    started: reader.number(),
    cpu: reader.number(),
    wall: reader.number(),
    samples: reader.number(),
    calls: reader.count(),
    costs: reader.sized(),
  }));
}

/** @param {Reader} reader */
function readLosses(reader) {
  return reader.table(() => ({
    process: reader.number(),
    thread: reader.optional(),
    kind: reader.text(),
    count: reader.count(),
  }));
}

/** @param {Reader} reader */
function readFiles(reader) {
  const excerpts = reader.list(() => ({
    file: reader.number(),
    line: reader.number(),
    text: reader.text(),
    stale: Boolean(reader.number()),
  }));
  const files = reader.table(() => ({ name: reader.text(), stale: false, lines: new Map() }));
  for (const { file, line, text, stale } of excerpts) {
    files[file].lines.set(line, text);
    if (stale) files[file].stale = true;
  }
  return files;
}

/** @param {Reader} reader */
function readFunctionsAndModules(reader) {
  const entries = reader.table((id) => ({
    id,
    label: reader.text(),
    name: reader.text(),
    module: reader.number(),
    file: reader.optional(),
    line: reader.number(),
    selected: Boolean(reader.number()),
  }));
  const modules = reader.table(() => ({ name: reader.text(), hue: -1 }));
  return entries.map((entry) => ({
    ...entry,
    name: entry.name || entry.label,
    module: modules[entry.module],
  }));
}

/** @param {Reader} reader */
function readArcs(reader) {
  return reader.table((id) => ({
    id,
    caller: reader.number(),
    callee: reader.number(),
    tail: Boolean(reader.number()),
  }));
}

/** @param {Reader} reader */
function readSites(reader) {
  return reader.table((id) => ({
    id,
    func: reader.number(),
    file: reader.optional(),
    line: reader.number(),
    inlined: reader.text(),
  }));
}

/**
 * @param {Reader} reader
 * @returns {Profile}
 */
export function readProfile(reader) {
  const [title, selectors] = [reader.text(), reader.text()];
  const processes = readProcesses(reader);
  const runDates = reader.table(() => new Date(reader.number()));
  const threads = readThreads(reader, processes).filter(Boolean);
  const losses = readLosses(reader).filter(Boolean);
  const [stacks, arcs, sites] = [readStacks(reader), readArcs(reader), readSites(reader)];
  const [functions, files] = [readFunctionsAndModules(reader), readFiles(reader)];
  const changes = reader.list(() => ({ noise: reader.number(), presence: reader.text() }));
  const estimatedMarker = functions.findIndex((func) => func && func.name === "[estimated]");
  const catalogue = { runDates, threads, losses, stacks, arcs, sites, functions, files };
  return { title, selectors, changes, estimatedMarker, ...catalogue };
}

/** Calls and time by id, for functions, arcs or sites. */
class Sums {
  /** @param {number} length */
  constructor(length) {
    this.seen = new Uint8Array(length);
    this.calls = new Counts(length);
    this.ns = new Float64Array(length);
  }

  /**
   * @param {Reader} reader
   * @param {Float64Array} [more] takes a further column
   */
  add(reader, more) {
    for (let left = reader.number(), id = 0; left > 0; left--) {
      id += reader.number();
      this.seen[id] = 1;
      reader.addCount(this.calls, id);
      this.ns[id] += reader.number();
      if (more) more[id] += reader.number();
    }
  }
}

/** What a set of threads spent. */
export class Costs {
  /**
   * @param {Profile} profile
   * @param {Thread[]} threads
   */
  constructor(profile, threads) {
    this.threads = threads;
    this.cpu = threads.reduce((sum, thread) => sum + thread.cpu, 0);
    this.estimated = threads.some((thread) => thread.process.estimated);
    /** Their `ns` is self time. */
    this.functions = new Sums(profile.functions.length);
    this.totals = new Float64Array(profile.functions.length);
    this.arcs = new Sums(profile.arcs.length);
    this.sites = new Sums(profile.sites.length);
    /** The time of the stacks that end at each node of the stack tree. */
    this.nodes = new Float64Array(profile.stacks.funcs.length);
    for (const thread of threads) this.add(new Reader(thread.costs), profile.stacks.nodeByStack);
  }

  /**
   * @param {Reader} reader
   * @param {Uint32Array} nodeByStack
   */
  add(reader, nodeByStack) {
    this.functions.add(reader, this.totals);
    this.arcs.add(reader);
    this.sites.add(reader);
    for (let left = reader.number(), stack = 0; left > 0; left--) {
      stack += reader.number();
      this.nodes[nodeByStack[stack]] += reader.number();
    }
  }
}

/**
 * Self time by module, the greatest first.
 * @param {Profile} profile
 * @param {Costs} costs
 */
export function moduleTimes(profile, costs) {
  /** @type {Map<Module, number>} */
  const times = new Map();
  profile.functions.forEach(({ id, module }) => {
    if (costs.functions.seen[id]) {
      times.set(module, (times.get(module) || 0) + costs.functions.ns[id]);
    }
  });
  return Array.from(times, ([module, ns]) => ({ module, ns })).sort((a, b) => b.ns - a.ns);
}
