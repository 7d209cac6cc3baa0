# SPDX-License-Identifier: MIT
"""Writes a saved run from the documented format alone, with samples where they are asked for.

A stack is WEIGHT[,WEIGHT]...=FRAME;FRAME... with a weight for each event. A frame is
a symbol, or a label that HERE() left, of which each copy that the compiler made gets the weight.
"""
import argparse
import json
import os
import re
import subprocess


def readelf(option, binary):
    return subprocess.run(["readelf", "-W", option, binary], check=True, capture_output=True,
                          text=True, errors="replace").stdout


def offsets_by_name(binary):
    segments = [[int(field, 16) for field in match] for match in
                re.findall(r"LOAD +(\S+) +(\S+) +\S+ +(\S+)", readelf("-l", binary))]
    found = {}
    for value, name in re.findall(r"^ *\d+: (\w+) +\w+ (?:FUNC|NOTYPE) +\w+ +\w+ +\d+ (.+)$",
                                  readelf("-s", binary), re.M):
        for offset, address, size in segments:
            if 0 <= int(value, 16) - address < size:
                found.setdefault(re.sub(r"^here_(\w+)_\d+$", r"\1", name), set()).add(
                    int(value, 16) - address + offset)
    return found


def describe(binary):
    build_id = re.search(r"Build ID: (\w+)", readelf("-n", binary))
    status = os.stat(binary)
    return {"kind": "file", "path": os.path.abspath(binary), "id": build_id and build_id[1],
            "size": status.st_size, "modified_ns": status.st_mtime_ns, "text_address": 0}


def write_rank(run, rank, nr_ranks, events, binary, samples, spread=0):
    """samples is a list of (thread, file offsets from the outermost, a weight for each event)."""
    sites, stacks, tallies = {}, {}, []
    totals = [sum(weights[i] for _, _, weights in samples) for i in range(len(events))]
    threads = sorted({thread for thread, _, _ in samples})
    for thread, frames, weights in samples:
        stack = 0
        for offset in frames:
            site = sites.setdefault(offset, len(sites))
            stack = stacks.setdefault((stack, site), len(stacks) + 1)
        for event, weight in enumerate(weights):
            tallies += [stack, threads.index(thread), event, weight, 1000 * weight]
    result = {
        "format": "pfmon-result", "version": 1, "command": [binary["path"]], "host": "node",
        "cpu_model": "a processor", "arch": "any", "kernel": "any", "user_ns": 0, "system_ns": 0,
        "rank": rank, "ranks": nr_ranks, "elapsed_ns": 10**9, "started_ns": 1, "runs": 1,
        "events": [{"name": name, "value": 1000 * total, "raw": 1000 * total,
                    "low": (1000 - spread) * total, "high": (1000 + spread) * total,
                    "running_ns": 1, "enabled_ns": 1, "scale": 1, "source": "perfmon"}
                   for name, total in zip(events, totals)],
    }
    profile = {
        "format": "pfmon-profile", "version": 1, "warnings": [], "names": [],
        "callers": any(len(frames) > 1 for _, frames, _ in samples),
        "events": [{"event": i, "period": 1000, "lost": 0, "throttled": 0,
                    "throttled_exact": True, "seen": 1000 * total}
                   for i, total in enumerate(totals)],
        "objects": [binary],
        "sites": [number for offset in sites for number in (0, offset)],
        "stacks": [number for stack in stacks for number in stack],
        "threads": [[threads[0], thread, "planted"] for thread in threads],
        "tallies": tallies,
    }
    os.makedirs(f"{run}/launch", exist_ok=True)
    for suffix, document in (".json", result), (".json.profile", profile):
        with open(f"{run}/launch/rank-{rank}{suffix}", "w", encoding="utf-8") as file:
            json.dump(document, file)


def parse_stacks(binary, stacks, thread):
    offsets = offsets_by_name(binary)
    for stack in stacks:
        weights, frames = stack.split("=", 1)
        *callers, leaf = frames.split(";")
        for offset in sorted(offsets[leaf]):
            yield (thread, [min(offsets[name]) for name in callers] + [offset],
                   [int(weight) for weight in weights.split(",")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", default="cycles")
    parser.add_argument("--rank", type=int, default=0)
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("run")
    parser.add_argument("binary")
    parser.add_argument("stacks", nargs="+")
    given = parser.parse_args()
    write_rank(given.run, given.rank, given.ranks, given.events.split(","), describe(given.binary),
               list(parse_stacks(given.binary, given.stacks, 100 + given.rank)))


if __name__ == "__main__":
    main()
