// The rank, process and thread filter. Each list offers what the lists before it leave.
import { byId, element } from "./dom.js";
import { formatAmount, formatTime } from "./format.js";

const LONGEST_LIST = 2000;

/**
 * One way to tell threads apart.
 * @typedef {object} Facet
 * @property {string} noun
 * @property {string} plural
 * @property {(thread: Thread) => number} id -1 if the thread has none
 * @property {(thread: Thread) => string} name
 * @property {(thread: Thread) => string} detail
 * @property {(thread: Thread) => string} [pool] members of one pool can be chosen together
 */

/** @typedef {{key: string, name: string, detail: string, threads: Thread[], cpu: number}} Group */

/** @param {Process} process */
function processDetail({ pid, rank, id }) {
  return (pid ? `pid ${pid}` : `#${id + 1}`) + (rank < 0 ? "" : ` · rank ${rank}`);
}

/** @type {Facet[]} */
export const FACETS = [
  {
    noun: "rank",
    plural: "ranks",
    id: (thread) => thread.process.rank,
    name: (thread) => `rank ${thread.process.rank}`,
    detail: (thread) => thread.process.host,
  },
  {
    noun: "process",
    plural: "processes",
    id: (thread) => thread.process.id,
    name: (thread) => thread.process.name,
    detail: (thread) => processDetail(thread.process),
    pool: (thread) => thread.process.name,
  },
  {
    noun: "thread",
    plural: "threads",
    id: (thread) => thread.id,
    name: (thread) => thread.name || thread.process.name,
    detail: (thread) => (thread.tid ? `tid ${thread.tid}` : processDetail(thread.process)),
    pool: (thread) => (thread.name || thread.process.name).replace(/\d+/g, "*"),
  },
];

/**
 * The costliest first.
 * @param {Thread[]} threads
 * @param {(thread: Thread) => string} keyOf
 * @param {(members: Thread[]) => string[]} describe gives the name and the detail
 * @returns {Group[]}
 */
function groupBy(threads, keyOf, describe) {
  /** @type {Map<string, Thread[]>} */
  const groups = new Map();
  for (const thread of threads) {
    const members = groups.get(keyOf(thread));
    if (members) members.push(thread);
    else groups.set(keyOf(thread), [thread]);
  }
  return Array.from(groups, ([key, members]) => {
    const [name, detail] = describe(members);
    const cpu = members.reduce((sum, thread) => sum + thread.cpu, 0);
    return { key, name, detail, threads: members, cpu };
  }).sort((a, b) => b.cpu - a.cpu);
}

/**
 * @param {Facet} facet
 * @param {Thread[]} threads
 */
export function membersOf(facet, threads) {
  return groupBy(
    threads.filter((thread) => facet.id(thread) >= 0),
    (thread) => String(facet.id(thread)),
    ([first]) => [facet.name(first), facet.detail(first)]
  );
}

/**
 * @param {Facet} facet
 * @param {Thread[]} threads
 */
function poolsOf({ pool, id, noun, plural }, threads) {
  if (!pool) return [];
  /** @param {Thread[]} members */
  const size = (members) => new Set(members.map(id)).size;
  return groupBy(
    threads,
    (thread) => `pool ${pool(thread)}`,
    (members) => [pool(members[0]), formatAmount(size(members), noun, plural)]
  ).filter((group) => size(group.threads) > 1);
}

/** @param {Facet} facet */
function listOf(facet) {
  return /** @type {HTMLSelectElement} */ (byId(`filter-${facet.noun}`));
}

/**
 * @param {Facet} facet
 * @param {Group[]} groups
 * @param {Group | undefined} chosen
 */
function fillList(facet, groups, chosen) {
  const listed = groups.filter((group, place) => place < LONGEST_LIST || group === chosen);
  const options = element("optgroup");
  options.label =
    listed.length < groups.length ? "The busiest; the overview has all" : "By CPU time";
  for (const { key, name, detail, cpu } of listed) {
    options.append(new Option([name, detail, formatTime(cpu)].filter(Boolean).join(" · "), key));
  }
  const list = listOf(facet);
  list.replaceChildren(new Option(`All ${facet.plural}`, ""), options);
  list.value = chosen ? chosen.key : "";
  list.classList.toggle("active", Boolean(chosen));
  list.hidden = !groups.length;
}

export class Filter {
  /**
   * @param {Thread[]} threads
   * @param {(threads: Thread[]) => void} onChange
   */
  constructor(threads, onChange) {
    this.threads = threads;
    this.onChange = onChange;
    /** @type {Map<Facet, string>} The key of each chosen group. */
    this.choices = new Map();
    for (const facet of FACETS) {
      listOf(facet).addEventListener("change", () => this.choose(facet, listOf(facet).value));
    }
    byId("filter-clear").addEventListener("click", () => this.clear());
  }

  /** A choice that the lists before it rule out is dropped. */
  update() {
    let { threads } = this;
    for (const facet of FACETS) {
      const groups = poolsOf(facet, threads).concat(membersOf(facet, threads));
      const chosen = groups.find((group) => group.key === this.choices.get(facet));
      fillList(facet, groups, chosen);
      if (chosen) threads = chosen.threads;
      else this.choices.delete(facet);
    }
    byId("filter-clear").hidden = !this.choices.size;
    this.onChange(threads);
  }

  /**
   * @param {Facet} facet
   * @param {string} key "" for all
   */
  choose(facet, key) {
    this.choices.set(facet, key);
    this.update();
  }

  /**
   * Chooses a group, or takes the choice back if it was made already.
   * @param {Facet} facet
   * @param {Group} group
   */
  toggle(facet, { key }) {
    this.choose(facet, this.choices.get(facet) === key ? "" : key);
  }

  clear() {
    this.choices.clear();
    this.update();
  }
}
