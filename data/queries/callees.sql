-- What FUNCTION calls, how often and for how long
SELECT caller, callee, callee_module, calls, seconds, tail
FROM arcs
WHERE is_function(caller_id, ?1)
ORDER BY seconds DESC, calls DESC, caller_id, callee_id;
