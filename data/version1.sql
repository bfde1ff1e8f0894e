-- Makes a store of format 1 look like data/schema.sql, without changing it: a temporary view hides
-- the table of its name. analyzer/store/version1.c makes what is packed.

CREATE TEMP VIEW run AS SELECT *, NULL AS exit_status, 0 AS wall_ns FROM main.run;
CREATE TEMP VIEW process AS
SELECT *, CASE WHEN estimated THEN 1 ELSE 3 END AS provenance, 0 AS teardown_ns,
       '' AS module_marks
FROM main.process;
CREATE TEMP VIEW thread AS
SELECT t.*, NULL AS system_ns, NULL AS runnable_ns,
       CASE WHEN p.estimated THEN 3 ELSE 0 END AS sampler, 0 AS since_mark, 0 AS until_mark
FROM main.thread t LEFT JOIN main.process p ON p.id = t.process_id;
CREATE TEMP VIEW module AS
SELECT *, CASE WHEN path = '' THEN 2 WHEN path = '[vdso]' THEN 1 ELSE 0 END AS kind, 0 AS origin,
       0 AS functions, 0 AS counted_functions
FROM main.module;
CREATE TEMP VIEW function AS
SELECT f.*,
       CASE name WHEN '[unknown]' THEN 3 WHEN '[profiler]' THEN 4 WHEN '[unsampled]' THEN 5
                 WHEN '[paused]' THEN 6 ELSE 0 END AS kind,
       coalesce((SELECT calls > 0 FROM main.function_total WHERE function_id = f.id), 0) AS counted,
       NULL AS aliases
FROM main.function f;

-- An inlined function was only a name, and a line came once more for each function that it called.
CREATE TEMP VIEW inlined_function AS
SELECT row_number() OVER (ORDER BY f.module_id, s.inlined) AS id, s.inlined AS name,
       NULL AS symbol, f.module_id, NULL AS file_id, NULL AS line
FROM main.site s JOIN main.function f ON f.id = s.function_id
WHERE s.inlined IS NOT NULL
GROUP BY f.module_id, s.inlined;
CREATE TEMP VIEW line AS
SELECT s.id, s.function_id, s.file_id, s.line AS number, i.id AS inlined_id
FROM main.site s
LEFT JOIN main.function f ON f.id = s.function_id
LEFT JOIN temp.inlined_function i ON i.module_id = f.module_id AND i.name = s.inlined;
CREATE TEMP VIEW object AS SELECT 0 AS id, '' AS name WHERE 0;
CREATE TEMP VIEW activity AS SELECT 0 AS id, NULL AS reason;

CREATE TEMP VIEW function_cost AS
SELECT *, 0 AS system_ns, 0 AS inlined_ns, 0 AS wait_ns, 0 AS only_waited FROM main.function_cost;
CREATE TEMP VIEW line_cost AS
SELECT thread_id, site_id AS line_id, calls, ns AS self_ns, ns AS total_ns FROM main.site_cost;
CREATE TEMP VIEW stack_cost AS
SELECT thread_id, stack_id, 0 AS activity, 0 AS object_id, 0 AS slice_bits, ns, 0 AS slices
FROM main.stack_cost;

CREATE TEMP VIEW function_total AS
SELECT c.*, 0 AS system_ns, 0 AS wait_ns, 0 AS only_waited,
       (SELECT coalesce(sum(t.ns), 0) FROM main.site s JOIN main.site_total t ON t.site_id = s.id
        WHERE s.function_id = c.function_id AND s.inlined IS NOT NULL) AS inlined_ns
FROM main.function_total c;
CREATE TEMP VIEW line_total AS
SELECT site_id AS line_id, calls, ns AS self_ns, ns AS total_ns FROM main.site_total;
CREATE TEMP VIEW inlined_total AS
SELECT l.inlined_id, sum(c.ns) AS self_ns, sum(c.ns) AS total_ns
FROM main.site_total c JOIN temp.line l ON l.id = c.site_id
WHERE l.inlined_id AND c.ns
GROUP BY l.inlined_id;
