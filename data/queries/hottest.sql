-- The N hottest functions of each thread (default: 5)
SELECT thread_id, thread, function, module, calls, self_seconds
FROM (SELECT *, row_number() OVER (PARTITION BY thread_id
                                   ORDER BY self_seconds DESC, function_id) AS place
      FROM thread_flat
      WHERE self_seconds > 0)
WHERE place <= coalesce(?1, 5)
ORDER BY thread_id, place;
