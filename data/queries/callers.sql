-- Who calls FUNCTION, how often and for how long
SELECT caller, caller_module, callee, calls, seconds, tail
FROM arcs
WHERE is_function(callee_id, ?1)
ORDER BY seconds DESC, calls DESC, caller_id, callee_id;
