-- Each function's least, mean and most self time across ranks and across threads.
SELECT across, function, module, members, least_seconds, round(mean_seconds, 9) AS mean_seconds,
       most_seconds, most_rank, most_thread_id, most_thread
FROM imbalance
ORDER BY across, most_seconds - mean_seconds DESC, function_id;
