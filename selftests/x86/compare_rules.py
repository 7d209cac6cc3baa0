# SPDX-License-Identifier: MIT
"""Compares ./print_rules with the tables that rules_test.sh fetched, and prints TAP."""
import json
import pathlib
import re
import subprocess
import sys

TABLES = pathlib.Path(sys.argv[1])
LINUX = (TABLES / "events/intel/core.c").read_text()
ALL = 0xFF
LIBPFM4_MISPRINT = 0x04C4  # Ice Lake's MEM_LOAD_MISC_RETIRED.UC, which is 0x04d4

# Linux's constraints and extra registers, libpfm4's and Intel's event lists, the
# counters that those lists speak of (a thread's, with SMT on), and the models.
CORES = [
    ("hsw", "snbep", "hsw", "haswellx", 0xF, [0x3C, 0x3F, 0x45, 0x46]),
    ("bdw", "snbep", "bdw", "broadwellx", 0xF, [0x3D, 0x47, 0x4F, 0x56]),
    ("skl", "skl", "skl", "skylakex", 0xF, [0x4E, 0x55, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6]),
    ("icl", "icl", "icl", "icelakex", 0xFF, [0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0xA7]),
    ("glc", "glc", "spr", "sapphirerapids", 0xFF, [0x8F, 0xCF]),
    ("glc", "rwc", None, "graniterapids", 0xFF, [0xAD, 0xAE]),
    ("slm", "tnt", "tmt", "snowridgex", 0xF, [0x86, 0x96, 0x9C]),
    ("grt", "grt", None, "alderlaken", 0x3F, [0xBE]),
    ("grt", "cmt", None, "sierraforest", 0xFF, [0xAF, 0xB6]),
]


def ours(model):
    numbers = [int(n) for n in subprocess.check_output(["./print_rules", str(model)]).split()]
    return [counters & ALL for counters in numbers[::2]], numbers[1::2]


def linux_entries(table):
    body = re.search(r"intel_%s\[\][^{]*{(.*?)^};" % table, LINUX, re.S | re.M).group(1)
    return [(macro, [int(n, 16) for n in re.findall(r"0x[0-9a-f]+", arguments)])
            for macro, arguments in re.findall(r"^\s*INTEL_(\w+)\((.*?)\)", body, re.M)]


def linux_counters(constraints, extra):
    """For each code, its counters, or 0 if it needs an extra register or the sibling's help."""
    counters = [ALL] * 0x10000
    for macro, (first, *rest) in reversed(linux_entries(constraints + "_event_constraints")):
        mask = {"EVENT_CONSTRAINT": 0xFF, "EVENT_CONSTRAINT_RANGE": 0xFF,
                "EXCLEVT_CONSTRAINT": 0xFF, "UEVENT_CONSTRAINT": 0xFFFF,
                "UBIT_EVENT_CONSTRAINT": 0xFF | first}[macro]
        for event in range(first & 0xFF, (rest[0] if "RANGE" in macro else first & 0xFF) + 1):
            for code in range(event, 0x10000, 0x100):
                if code & mask & 0xFF00 == first & 0xFF00:
                    counters[code] = 0 if "EXCL" in macro else rest[-1] & ALL
    for _, (code, *_) in linux_entries(extra + "_extra_regs"):
        counters[code] = 0
    return counters


def libpfm4_events(name):
    """Each event's name, code, counters, and whether it needs an extra register."""
    text = re.sub(r'\.u?desc\s*=\s*(?:"(?:\\.|[^"\\])*"\s*)+', "",
                  (TABLES / f"intel_{name}_events.h").read_text(), flags=re.S)
    arrays = {
        array: [dict(re.findall(r"\.(\w+)\s*=\s*([^,\n]*)", entry))
                for entry in re.findall(r"{([^{}]*)}", body)]
        for array, body in re.findall(r"(\w+)\[\]\s*=\s*{(.*?)^};", text, re.S | re.M)}

    def number(entry, field):
        return int(re.match(r"0x[0-9a-fA-F]+|\d+", entry.get(field, "0")).group(), 0)

    for event in arrays[f"intel_{name}_pe"]:
        for umask in arrays.get(event.get("umasks", "").strip(), [{}]):
            flags = event.get("flags", "") + umask.get("uflags", "")
            extra = bool(re.search("OFFCORE|LDLAT|FRONTEND", flags))
            code = 0 if "CODE_OVERRIDE" in flags else number(event, "code")
            yield (event["name"] + umask.get("uname", ""),
                   (code | (0 if extra else number(umask, "ucode"))) & 0xFFFF,
                   (number(umask, "ucntmsk") or number(event, "cntmsk")) & ALL, extra)


def intel_events(name):
    """The same, from Intel's list, for the events of general counters."""
    for path in sorted((TABLES / name).glob("*.json")):
        for event in json.loads(path.read_text()):
            if "EventCode" not in event or "Unit" in event or "Fixed" in event["Counter"]:
                continue
            code, umask = (int(event.get(field, "0").split(",")[0], 0)
                           for field in ("EventCode", "UMask"))
            yield (event["EventName"], umask << 8 & 0xFF00 | code,
                   sum(1 << int(n) for n in event["Counter"].split(",")), "MSRIndex" in event)


def against_linux(mine, stand_ins, theirs):
    # Whatever we serve must have the driver's own mask: the driver does the placing.
    wrong = [f"{code:#06x}: ours {mine[code]:#x}, Linux {theirs[code]:#x}"
             for code in range(0x10000) if mine[code] not in (0, theirs[stand_ins[code]])]
    served = sum(map(bool, mine)) / sum(map(bool, theirs))
    return wrong + [f"only {served:.0%} of the codes are served"] * (served < 0.97)


def against_list(mine, events, present, overruled=()):
    wrong = [f"{label} {code:#06x}: ours {mine[code]:#x}, listed {counters:#x}"
             for label, code, counters, extra in events
             if mine[code] and code not in overruled and
             (extra or mine[code] & present & ~counters)]
    return wrong + [f"only {len(events)} events were read"] * (len(events) < 40)


def main():
    results = []
    for constraints, extra, pfm, core, present, models in CORES:
        mine, stand_ins = ours(models[0])
        intel = list(intel_events(core))
        results.append((f"{core}: Linux's driver",
                        against_linux(mine, stand_ins, linux_counters(constraints, extra)) +
                        [f"model {m:#x} differs" for m in models[1:] if ours(m)[0] != mine]))
        results.append((f"{core}: Intel's list", against_list(mine, intel, present)))
        if pfm:
            # libpfm4 never uses its masks, and some are wrong. Intel has the last word.
            results.append((f"{core}: libpfm4", against_list(
                mine, list(libpfm4_events(pfm)), present,
                {event[1] for event in intel} | {LIBPFM4_MISPRINT})))
    served = [code for code, counters in enumerate(ours(0x01)[0]) if counters]
    results.append(("an unknown model has the architectural events alone",
                    [str(served)] * (served != [0x3C, 0xC0, 0xC4, 0xC5, 0x412E, 0x4F2E])))

    print(f"1..{len(results)}")
    for index, (name, wrong) in enumerate(results, 1):
        for line in wrong[:200]:
            print("#", line)
        print("not ok" if wrong else "ok", index, name)
    return any(wrong for _, wrong in results)


sys.exit(main())
