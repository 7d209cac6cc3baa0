#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on: host
# The time and memory that merging 10,000 ranks takes, with exact and with estimated counts.

exec python3 - <<'PYTHON'
import json, os, shutil, subprocess, time

RANKS = 10000
template = json.load(open("version-1.json"))
estimate = [1234567890, 308641972, 1234000000, 1235000000, 250000000, 1000000000]

for threads, events, count in (8, 4, 1234567890), (64, 8, 1234567890), (8, 24, estimate):
    run = os.environ["TMPDIR"] + "/run"
    os.makedirs(run)
    listed = template["events"][:2] + [dict(template["events"][0], name=f"e{i}") for i in range(events)]
    rows = [dict(name="solver", pid=1, tid=1 + i, events=[count] * events) for i in range(threads)]
    text = json.dumps(dict(template, rank="RANK", host="HOST", ranks=RANKS, events=listed[:events],
                           threads=rows, intervals=[]), separators=(",", ":"))
    for rank in range(RANKS):
        with open(f"{run}/rank-{rank}.json", "w") as file:
            file.write(text.replace('"RANK"', str(rank)).replace("HOST", f"node{rank // 16}"))
    start = time.monotonic()
    report = subprocess.Popen(["pfmon-report", run], stdout=subprocess.PIPE, text=True)
    output = report.stdout.read()
    _, status, usage = os.wait4(report.pid, 0)
    seconds = time.monotonic() - start
    assert status == 0 and f"{RANKS * threads:,} threads" in output and "damaged" not in output
    kind = "estimated" if count is estimate else "exact"
    print(f"{RANKS} ranks, {threads} threads, {events} {kind} events: {seconds:.1f} s "
          f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB; "
          "the limits are 10 s and 200 MB")
    shutil.rmtree(run)
PYTHON
