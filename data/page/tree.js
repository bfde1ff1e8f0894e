// The frames of a flame graph. A frame's children are worked out only once it is drawn, so the
// work follows the screen and not the profile.

/** A function on one path. */
export class Frame {
  /**
   * @param {number} func -1 for the root
   * @param {Frame | null} parent
   */
  constructor(func, parent) {
    this.func = func;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.ns = 0;
    /** In a comparison, the time in the other profile. */
    this.otherNs = 0;
    this.estimated = false;
    /** @type {Frame[] | null} */
    this.children = null;
    /** @type {number[]} The nodes of the stack tree that it stands for. */
    this.nodes = [];
    /** @type {number[]} For each of those, the node whose time it carries. */
    this.sources = [];
  }
}

/**
 * @param {StackTree} stacks
 * @param {Float64Array} times
 */
function withDescendants({ parents }, times) {
  const sums = times.slice();
  for (let node = sums.length - 1; node > 0; node--) sums[parents[node]] += sums[node];
  return sums;
}

/**
 * Marks the nodes that are, or descend from, a node whose function passes the test.
 * @param {StackTree} stacks
 * @param {(func: number) => boolean} test
 */
function markBelow({ parents, funcs }, test) {
  const marks = new Uint8Array(funcs.length);
  for (let node = 1; node < marks.length; node++) {
    marks[node] = marks[parents[node]] || Number(test(funcs[node]));
  }
  return marks;
}

/** @param {StackTree} stacks */
function subtreeSizes(stacks) {
  return withDescendants(stacks, new Float64Array(stacks.funcs.length).fill(1));
}

export class FrameTree {
  /**
   * @param {Profile} profile
   * @param {boolean} bottomUp whether a frame's children are its callers
   * @param {Float64Array} times by node of the stack tree
   * @param {Float64Array} otherTimes likewise
   */
  constructor({ stacks, estimatedMarker }, bottomUp, times, otherTimes) {
    this.stacks = stacks;
    this.bottomUp = bottomUp;
    this.selfTimes = times;
    this.times = bottomUp ? times : withDescendants(stacks, times);
    this.otherTimes = bottomUp ? otherTimes : withDescendants(stacks, otherTimes);
    this.sizes = subtreeSizes(stacks);
    this.estimated = markBelow(stacks, (func) => func === estimatedMarker);
    this.root = new Frame(-1, null);
    this.root.nodes.push(0);
    this.root.ns = times.reduce((sum, ns) => sum + ns, 0);
    this.root.otherNs = otherTimes.reduce((sum, ns) => sum + ns, 0);
  }

  /**
   * Visits each node one step further from the root than the frame.
   * @param {Frame} frame
   * @param {(node: number, source: number) => void} visit
   */
  step({ parent, nodes, sources }, visit) {
    if (!this.bottomUp) {
      const end = nodes[0] + this.sizes[nodes[0]];
      for (let node = nodes[0] + 1; node < end; node += this.sizes[node]) visit(node, node);
    } else if (parent) {
      nodes.forEach((node, index) => visit(this.stacks.parents[node], sources[index]));
    } else {
      for (let node = 1; node < this.times.length; node++) visit(node, node);
    }
  }

  /**
   * The widest first.
   * @param {Frame} frame
   */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    /** @type {Map<number, Frame>} */
    const children = new Map();
    this.step(frame, (node, source) => {
      if (!node || !(this.times[source] || this.otherTimes[source])) return;
      const func = this.stacks.funcs[node];
      let child = children.get(func);
      if (!child) children.set(func, (child = new Frame(func, frame)));
      child.nodes.push(node);
      child.sources.push(source);
      child.ns += this.times[source];
      child.otherNs += this.otherTimes[source];
      if (this.estimated[node]) child.estimated = true;
    });
    frame.nodes = frame.sources = [];
    frame.children = Array.from(children.values()).sort((a, b) => b.ns - a.ns);
    return frame.children;
  }

  /**
   * The frame with the same path as one of another tree, or as much of that path as there is.
   * @param {Frame} frame
   */
  counterpart(frame) {
    const path = [];
    for (let step = frame; step.parent; step = step.parent) path.push(step.func);
    let found = this.root;
    for (const func of path.reverse()) {
      const child = this.childrenOf(found).find((each) => each.func === func && each.ns);
      if (!child) break;
      found = child;
    }
    return found;
  }

  /**
   * The time of the stacks that pass through any such function, each counted once.
   * @param {(func: number) => boolean} test
   */
  timeThrough(test) {
    const marks = markBelow(this.stacks, test);
    return this.selfTimes.reduce((sum, ns, node) => sum + ns * marks[node], 0);
  }
}
