// The page's model. An id is an index into the profile's table of that kind; -1 is none.
// Times are nanoseconds.

interface Process {
  id: number;
  name: string;
  host: string;
  pid: number;
  rank: number;
  run: number;
  estimated: boolean;
}

interface Thread {
  id: number;
  process: Process;
  name: string;
  tid: number;
  /** Since the start of its run. */
  started: number;
  cpu: number;
  wall: number;
  samples: number;
  calls: bigint;
  /** Still packed: only sums are ever kept unpacked. */
  costs: Uint8Array;
}

interface Loss {
  process: number;
  thread: number;
  kind: string;
  count: bigint;
}

interface Module {
  name: string;
  hue: number;
}

interface SourceFile {
  name: string;
  stale: boolean;
  lines: Map<number, string>;
}

interface Func {
  id: number;
  /** Short, and unlike any other. */
  label: string;
  name: string;
  module: Module;
  file: number;
  line: number;
  selected: boolean;
}

interface Arc {
  id: number;
  caller: number;
  callee: number;
  tail: boolean;
}

interface Site {
  id: number;
  func: number;
  file: number;
  line: number;
  inlined: string;
}

/** All stacks as one tree. Node 0 is the root, and a node's descendants directly follow it. */
interface StackTree {
  parents: number[];
  funcs: number[];
  nodeByStack: Uint32Array;
}

interface Profile {
  title: string;
  selectors: string;
  /** The function that starts every estimated path. */
  estimatedMarker: number;
  runDates: Date[];
  threads: Thread[];
  losses: Loss[];
  files: SourceFile[];
  functions: Func[];
  arcs: Arc[];
  sites: Site[];
  stacks: StackTree;
  /** By function, if threads 0 and 1 stand for two compared profiles; otherwise empty. */
  changes: { noise: number; presence: string }[];
}

interface Column<Item> {
  title: string;
  hint?: string;
  /** CSS classes of its cells. */
  style: string;
  show(item: Item): Node | string;
  /** Without it, the column cannot be sorted. */
  key?(item: Item): number | bigint | string;
}

// Newer than TypeScript 4's library.
declare class DecompressionStream extends TransformStream {
  constructor(format: "gzip");
}
