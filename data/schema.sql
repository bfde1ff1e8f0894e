-- The store's tables, which are private and versioned by user_version. The views in data/views are
-- public (docs/sql.md). The headers of model/ explain the columns, and hold the enums of kinds.

-- The catalog.
CREATE TABLE run (
    id INTEGER PRIMARY KEY, uid BLOB NOT NULL, started_ns INTEGER, command TEXT,
    observed_cpu_ns INTEGER, exit_status INTEGER, wall_ns INTEGER);
CREATE TABLE process (
    id INTEGER PRIMARY KEY, uid BLOB NOT NULL, parent_uid BLOB NOT NULL, run_id INTEGER,
    parent_id INTEGER, pid INTEGER, rank INTEGER, host TEXT, executable TEXT, command TEXT,
    started_ns INTEGER, cpu_ns INTEGER, tick_ns INTEGER, clock_cpu_ns INTEGER,
    children_cpu_ns INTEGER, provenance INTEGER, teardown_ns INTEGER, module_marks TEXT);
CREATE TABLE thread (
    id INTEGER PRIMARY KEY, process_id INTEGER, start_function_id INTEGER, serial INTEGER,
    tid INTEGER, name TEXT, started_ns INTEGER, cpu_ns INTEGER, wall_ns INTEGER,
    profiler_ns INTEGER, samples INTEGER, calls INTEGER, unsampled_ns INTEGER, ending_ns INTEGER,
    system_ns INTEGER, runnable_ns INTEGER, sampler INTEGER, since_mark INTEGER, until_mark INTEGER);
CREATE TABLE loss (
    id INTEGER PRIMARY KEY, process_id INTEGER, thread_id INTEGER, kind TEXT, count INTEGER);
CREATE TABLE module (
    id INTEGER PRIMARY KEY, name TEXT, path TEXT, build_id TEXT, pointer_size INTEGER,
    big_endian INTEGER, modified_ns INTEGER, outside_caller INTEGER, kind INTEGER,
    origin INTEGER, functions INTEGER, counted_functions INTEGER);
CREATE TABLE file (id INTEGER PRIMARY KEY, path TEXT);
-- symbol is NULL where it equals name.
CREATE TABLE function (
    id INTEGER PRIMARY KEY, name TEXT, symbol TEXT, module_id INTEGER, file_id INTEGER,
    line INTEGER, address INTEGER, size INTEGER, kind INTEGER, counted INTEGER, aliases TEXT);
CREATE TABLE inlined_function (
    id INTEGER PRIMARY KEY, name TEXT, symbol TEXT, module_id INTEGER, file_id INTEGER,
    line INTEGER);
CREATE TABLE line (
    id INTEGER PRIMARY KEY, function_id INTEGER, file_id INTEGER, number INTEGER,
    inlined_id INTEGER);
CREATE TABLE object (id INTEGER PRIMARY KEY, name TEXT);
-- One row: the locations, backtraces and calls, as analyzer/store/packing.h packs them.
CREATE TABLE places (bytes BLOB);

-- What was seen of each thread, packed likewise. Row 0 is the sum of the sampled threads, and row -1
-- that of the gmon.out files.
CREATE TABLE observations (thread_id INTEGER PRIMARY KEY, bytes BLOB);

-- All the rest follows from the above, in the default perspective. It is there for SQL, and to spare
-- a report the work.
-- The waiting samples of each thread that has any, packed without their slices.
CREATE TABLE waiting_samples (thread_id INTEGER PRIMARY KEY, bytes BLOB);
CREATE TABLE activity (id INTEGER PRIMARY KEY, reason TEXT);
CREATE TABLE arc (id INTEGER PRIMARY KEY, caller_id INTEGER, callee_id INTEGER, tail INTEGER);
-- frames is a JSON array of function ids, outermost first.
CREATE TABLE stack (id INTEGER PRIMARY KEY, frames TEXT);

-- What each thread spent. analyzer/store/bulk.h writes these, and leaves out zeros at a row's end.
CREATE TABLE function_cost (
    thread_id INTEGER, function_id INTEGER, calls INTEGER DEFAULT 0, total_ns INTEGER DEFAULT 0,
    self_ns INTEGER DEFAULT 0, samples INTEGER DEFAULT 0, inlined_ns INTEGER DEFAULT 0,
    system_ns INTEGER DEFAULT 0, wait_ns INTEGER DEFAULT 0, only_waited INTEGER DEFAULT 0,
    PRIMARY KEY (thread_id, function_id)) WITHOUT ROWID;
CREATE TABLE arc_cost (
    thread_id INTEGER, arc_id INTEGER, calls INTEGER DEFAULT 0, ns INTEGER DEFAULT 0,
    PRIMARY KEY (thread_id, arc_id)) WITHOUT ROWID;
CREATE TABLE line_cost (
    thread_id INTEGER, line_id INTEGER, calls INTEGER DEFAULT 0, total_ns INTEGER DEFAULT 0,
    self_ns INTEGER DEFAULT 0, PRIMARY KEY (thread_id, line_id)) WITHOUT ROWID;
-- object_id is 0 for none. Slices are numbered from the one in which the thread started: `slices` is
-- the number of the only one, or a JSON object that gives the time in each.
CREATE TABLE stack_cost (
    thread_id INTEGER, stack_id INTEGER, activity INTEGER, object_id INTEGER, slice_bits INTEGER,
    ns INTEGER DEFAULT 0, slices DEFAULT 0,
    PRIMARY KEY (thread_id, stack_id, activity, object_id, slice_bits)) WITHOUT ROWID;

-- With these, a filter on a function or a thread finds a few ids first, and seeks their costs.
CREATE INDEX function_by_name ON function (name);
CREATE INDEX arc_by_caller ON arc (caller_id);
CREATE INDEX arc_by_callee ON arc (callee_id);
CREATE INDEX line_by_function ON line (function_id);
CREATE INDEX thread_by_name ON thread (name);
CREATE INDEX thread_by_process ON thread (process_id);

-- The costs, summed over all threads.
CREATE TABLE function_total (
    function_id INTEGER PRIMARY KEY, calls INTEGER, samples INTEGER, self_ns INTEGER,
    total_ns INTEGER, system_ns INTEGER, inlined_ns INTEGER, wait_ns INTEGER, only_waited INTEGER,
    estimated INTEGER);
CREATE TABLE arc_total (arc_id INTEGER PRIMARY KEY, calls INTEGER, ns INTEGER);
CREATE TABLE line_total (
    line_id INTEGER PRIMARY KEY, calls INTEGER, self_ns INTEGER, total_ns INTEGER);
CREATE TABLE inlined_total (inlined_id INTEGER PRIMARY KEY, self_ns INTEGER, total_ns INTEGER);
-- analyzer/analysis/spread.h explains it. across is 0 for threads and 1 for ranks.
CREATE TABLE spread (
    across INTEGER, function_id INTEGER, members INTEGER, least_ns INTEGER, sum_ns INTEGER,
    most_ns INTEGER, most_thread_id INTEGER, least_total_ns INTEGER, sum_total_ns INTEGER,
    most_total_ns INTEGER, most_total_thread_id INTEGER, PRIMARY KEY (across, function_id)) WITHOUT ROWID;
