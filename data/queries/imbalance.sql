-- Least, mean and most time across ranks and threads
SELECT across, function, module, members, least_seconds, mean_seconds, most_seconds,
       most_rank, most_thread_id, most_thread
FROM imbalance
ORDER BY across, most_seconds - mean_seconds DESC, function_id;
