# Every response is in the cache, so redoing an interrupted job costs no request.
rerun-incomplete: true
scheduler: greedy
