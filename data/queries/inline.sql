-- Most-called functions under NS ns a call, callees included (default: 50)
SELECT function, module, calls, round(total_seconds * 1e9 / calls, 1) AS ns_per_call, self_seconds
FROM flat
WHERE calls >= 1000 AND total_seconds * 1e9 < calls * coalesce(?1, 50)
ORDER BY calls DESC, function_id;
